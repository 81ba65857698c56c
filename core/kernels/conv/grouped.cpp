#include "falconet/core/kernels/conv/grouped.h"

#include "falconet/core/kernels/conv/grouped_micro_kernel.h"
#include "falconet/core/kernels/gemm/gemm.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/core/tensor/storage.h"

namespace falconet::kernels::grouped {
namespace {

enum class Direction { forward, backward };

Index get_packed_size(const ConvShape& shape) {
  return shape.w_shape().with(3, round_up(shape.out_channels, kMaxLanes)).count();
}

/// Calls visit(index in the packed layout, index in the filter) for each weight of `windows.taps`.
template <class Visit>
void for_each_weight(const ConvShape& shape, const ConvWindows& windows, Direction direction,
                     const Visit& visit) {
  const Index lane_count = get_lane_count();
  const Index group_size = shape.group_in_channels();
  const Index channels = shape.out_channels;
  Index packed_index = 0;
  for (Index block_start = 0; block_start < channels; block_start += lane_count) {
    const Index c = std::min(block_start, channels - lane_count);
    for (const Tap& tap : windows.taps) {
      for (Index j = 0; j < group_size; ++j) {
        for (Index lane = c; lane < c + lane_count; ++lane) {
          visit(packed_index++, direction == Direction::forward
                                    ? (tap.index * group_size + j) * channels + lane
                                    : get_transposed_weight_index(shape, tap.index, j, lane));
        }
      }
    }
  }
}

template <class Visit>
void for_each_window_block(const ConvShape& shape, const ConvWindows& windows, const float* source,
                           Range window_range, const Visit& visit) {
  IndirectionBuffer indirection(windows, source, shape);
  for (Index i = 0; i < window_range.count_blocks(IndirectionBuffer::kWindowCount); ++i) {
    indirection.set_windows(window_range.get_block(i, IndirectionBuffer::kWindowCount));
    visit(indirection);
  }
}

void convolve(const ConvShape& shape, const ConvWindows& windows, Direction direction,
              const float* source, const float* w, Epilogue<float> epilogue, float* target) {
  const Storage buffer(get_packed_size(shape) * Index{sizeof(float)});
  auto* weights = buffer.as<float>();
  for_each_weight(shape, windows, direction,
                  [&](Index packed_index, Index i) { weights[packed_index] = w[i]; });
  // A task covers several output rows, because adjacent rows share source rows.
  const Index grain =
      round_up(std::clamp<Index>(windows.count() / (4 * get_thread_count()), 1, 512),
               IndirectionBuffer::kWindowCount);
  parallel_for_ranges(windows.count(), grain, [&](Index begin, Index end) {
    for_each_window_block(shape, windows, source, {begin, end},
                          [&](const IndirectionBuffer& indirection) {
                            convolve_windows(indirection, weights, epilogue, target);
                          });
  });
}

}  // namespace

bool is_supported(const ConvShape& shape) {
  const Index lane_count = get_lane_count();
  return shape.groups > 1 && shape.in_channels == shape.out_channels &&
         shape.in_channels >= lane_count && lane_count % shape.group_in_channels() == 0;
}

void forward(const ConvShape& shape, const float* x, const float* w, Epilogue<float> epilogue,
             float* y) {
  convolve(shape, get_forward_windows(shape), Direction::forward, x, w, epilogue, y);
}

void backward_data(const ConvShape& shape, const float* dy, const float* w,
                   Epilogue<float> epilogue, float* dx) {
  for (const ConvWindows& phase : get_backward_data_windows(shape))
    convolve(shape, phase, Direction::backward, dy, w, epilogue, dx);
}

void backward_weights(const ConvShape& shape, const float* x, const float* dy, float* dw) {
  const ConvWindows windows = get_forward_windows(shape);
  const Index size = get_packed_size(shape);
  const Index split_count = std::clamp<Index>(windows.count() / 256, 1, 16);
  const Storage buffer(size * Index{sizeof(float)});
  auto* total = buffer.as<float>();
  run_split_k(split_count, size, total, [&](Index split, float* partial) {
    std::fill_n(partial, size, 0.0F);
    for_each_window_block(shape, windows, x, Range{0, windows.count()}.get_part(split, split_count),
                          [&](const IndirectionBuffer& indirection) {
                            accumulate_window_gradients(indirection, dy, partial);
                          });
  });
  zero_unused_tap_gradients(shape, windows, dw);
  for_each_weight(shape, windows, Direction::forward,
                  [&](Index packed_index, Index i) { dw[i] = total[packed_index]; });
}

}  // namespace falconet::kernels::grouped
