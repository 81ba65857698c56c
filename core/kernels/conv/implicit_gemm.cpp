#include "falconet/core/kernels/conv/implicit_gemm.h"

#include <cstring>

#include "falconet/core/kernels/conv/windows.h"
#include "falconet/core/kernels/gemm/gemm.h"
#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels::implicit_gemm {
namespace {

/// The channels of one group within an NHWC tensor.
template <class T>
struct GroupChannels {
  GroupChannels(T* image, Index total_channels, Index groups, Index group)
      : count(total_channels / groups),
        first(group * count),
        pixel_stride(total_channels),
        data(image + first) {}

  Index count, first, pixel_stride;
  T* data;
};

/// Copies `length` floats. Inline, because a memcpy call costs more than a stem's short runs do.
void copy_run(const float* source, Index length, float* destination) {
  if (length < kMaxLanes) {
    std::memcpy(destination, source, length * sizeof(float));
    return;
  }
  for (Index i = 0; i < length; i += kMaxLanes) {
    const Index start =
        std::min(i, length - kMaxLanes);  // The last vector may overlap the previous one.
#pragma omp simd
    for (Index j = 0; j < kMaxLanes; ++j) destination[start + j] = source[start + j];
  }
}

/// Packs a block of the im2col matrix: row = window, column = tap * channels + channel.
void pack_patches(const ConvWindows& windows, const GroupChannels<const float>& source,
                  const MatrixBlock& block, Index first_window = 0) {
  if (block.rows.size() == 0 || block.columns.size() == 0) return;
  // A part of a patch that is contiguous in the image. Offsets are relative to the window's origin.
  struct PatchRun {
    Index source_offset, patch_offset, length;
    Size2d offset;
  };
  std::vector<PatchRun> tap_runs;
  // Adjacent taps coalesced: a 7 x 7 RGB stem copies 21 floats at once instead of 7 x 3.
  std::vector<PatchRun> merged_runs;
  for (Index k = block.columns.begin; k < block.columns.end; k += tap_runs.back().length) {
    const Size2d offset = windows.taps[k / source.count].offset;
    const Index channel = k % source.count;
    const PatchRun run{(offset.y * windows.source.x + offset.x) * source.pixel_stride + channel,
                       k - block.columns.begin,
                       std::min(source.count - channel, block.columns.end - k), offset};
    tap_runs.push_back(run);
    if (!merged_runs.empty() &&
        merged_runs.back().source_offset + merged_runs.back().length == run.source_offset) {
      merged_runs.back().length += run.length;
    } else {
      merged_runs.push_back(run);
    }
  }

  vectorize([&] {
    WindowIterator window(windows, first_window + block.rows.begin);
    for (Index row = block.rows.begin; row < block.rows.end; ++row, window.advance()) {
      const Index origin = window.get_source_pixel() * source.pixel_stride;
      const bool is_interior = window.is_in_bounds(windows.taps.front().offset) &&
                               window.is_in_bounds(windows.taps.back().offset);
      for (const PatchRun& run : is_interior ? merged_runs : tap_runs) {
        if (is_interior || window.is_in_bounds(run.offset)) {
          copy_run(source.data + (origin + run.source_offset), run.length,
                   block.row(row) + run.patch_offset);
        } else {
          std::memset(block.row(row) + run.patch_offset, 0, run.length * sizeof(float));
        }
      }
    }
  });
}

void store_pixels(const ConvWindows& windows, const GroupChannels<float>& target,
                  Epilogue<float> epilogue, const MatrixBlock& block) {
  const Index count = block.columns.size();
  const Epilogue<float> block_epilogue =
      epilogue.with_channel_offset(target.first + block.columns.begin);
  float* const y = target.data + block.columns.begin;
  vectorize([&] {
    WindowIterator window(windows, block.rows.begin);
    for (Index row = block.rows.begin; row < block.rows.end; ++row, window.advance()) {
      block_epilogue.apply(block.row(row), count, window.get_target_pixel() * target.pixel_stride,
                           y);
    }
  });
}

/// The source region of a block of the im2col matrix, if the block lies within one tap. Blocks of
/// several taps mostly read pixels that adjacent taps have already brought into cache.
StridedRegion get_patch_region(const ConvWindows& windows, const GroupChannels<const float>& source,
                               const MatrixBlock& block, Index first_window = 0) {
  const Index tap = block.columns.begin / source.count;
  if (block.rows.size() == 0 || block.columns.size() == 0 ||
      (block.columns.end - 1) / source.count != tap)
    return {};
  const Index pixel = WindowIterator(windows, first_window + block.rows.begin)
                          .get_source_pixel(windows.taps[tap].offset);
  return {source.data + pixel * source.pixel_stride + block.columns.begin % source.count,
          block.columns.size(), windows.source_stride.x * source.pixel_stride, block.rows.size()};
}

/// The forward and backward-data passes: target = im2col(source) B.
void convolve(const ConvShape& shape, const ConvWindows& windows,
              const GroupChannels<const float>& source,
              const std::function<const float*(Index tap, Index channel)>& get_b_row,
              Index b_column_stride, const Epilogue<float>& epilogue,
              const GroupChannels<float>& target) {
  const auto get_target_region = [&](const MatrixBlock& block) {
    const Index pixel = WindowIterator(windows, block.rows.begin).get_target_pixel();
    return StridedRegion{target.data + pixel * target.pixel_stride + block.columns.begin,
                         block.columns.size(), windows.target_stride.x * target.pixel_stride,
                         block.rows.size()};
  };
  run_gemm(
      {.rows = windows.count(),
       .columns = target.count,
       .depth = std::ssize(windows.taps) * source.count,
       .pack_a = [&](const MatrixBlock& block) { pack_patches(windows, source, block); },
       .get_b_row =
           [&](Index k) {
             return get_b_row(windows.taps[k / source.count].index, k % source.count);
           },
       .b_column_stride = b_column_stride,
       .store_c = [&](const MatrixBlock& block) { store_pixels(windows, target, epilogue, block); },
       .precision = shape.precision,
       .get_a_region =
           [&](const MatrixBlock& block) { return get_patch_region(windows, source, block); },
       .get_c_region = get_target_region});
}

}  // namespace

void forward(const ConvShape& shape, const float* x, const float* w, Epilogue<float> epilogue,
             float* y) {
  const ConvWindows windows = get_forward_windows(shape);
  parallel_for(shape.groups, [&](Index group) {
    const GroupChannels source(x, shape.in_channels, shape.groups, group);
    const GroupChannels target(y, shape.out_channels, shape.groups, group);
    const auto get_weight_row = [&](Index tap, Index input) {
      return w + (tap * source.count + input) * shape.out_channels + target.first;
    };
    convolve(shape, windows, source, get_weight_row, 1, epilogue, target);
  });
}

void backward_data(const ConvShape& shape, const float* dy, const float* w,
                   Epilogue<float> epilogue, float* dx) {
  const std::vector<ConvWindows> phases = get_backward_data_windows(shape);
  parallel_for(shape.groups * std::ssize(phases), [&](Index task) {
    const GroupChannels source(dy, shape.out_channels, shape.groups, task % shape.groups);
    const GroupChannels target(dx, shape.in_channels, shape.groups, task % shape.groups);
    const auto get_weight_row = [&](Index tap, Index output) {
      return w + tap * target.count * shape.out_channels + source.first + output;
    };
    convolve(shape, phases[task / shape.groups], source, get_weight_row, shape.out_channels,
             epilogue, target);
  });
}

void backward_weights(const ConvShape& shape, const float* x, const float* dy, float* dw) {
  const ConvWindows windows = get_forward_windows(shape);
  const Range all_pixels{0, windows.count()};
  const Index size = shape.w_shape().count();
  // A small filter has too few elements to parallelize over, so split the reduction over pixels.
  const Index split_count =
      std::clamp<Index>(std::min(all_pixels.size() / 512, (1 << 19) / size), 1, 16);
  run_split_k(split_count, size, dw, [&](Index split, float* partial) {
    zero_unused_tap_gradients(shape, windows, partial);
    const Range pixels = all_pixels.get_part(split, split_count);
    parallel_for(shape.groups, [&](Index group) {
      const GroupChannels source(x, shape.in_channels, shape.groups, group);
      const GroupChannels d_target(dy, shape.out_channels, shape.groups, group);
      const auto get_dw_row = [&](const MatrixBlock& block, Index row) {
        const Index w_row =
            windows.taps[row / source.count].index * source.count + row % source.count;
        return partial + w_row * shape.out_channels + d_target.first + block.columns.begin;
      };
      const auto store = [&](const MatrixBlock& block) {
        for (Index row = block.rows.begin; row < block.rows.end; ++row)
          std::copy_n(block.row(row), block.columns.size(), get_dw_row(block, row));
      };
      run_gemm(
          {.rows = std::ssize(windows.taps) * source.count,
           .columns = d_target.count,
           .depth = pixels.size(),
           .pack_a =
               [&](const MatrixBlock& block) {
                 pack_patches(windows, source, block, pixels.begin);
               },
           .a_is_transposed = true,
           .get_b_row =
               [&](Index k) { return d_target.data + (pixels.begin + k) * shape.out_channels; },
           .store_c = store,
           .precision = shape.precision,
           .get_a_region =
               [&](const MatrixBlock& block) {
                 return get_patch_region(windows, source, block, pixels.begin);
               },
           .get_c_region =
               [&](const MatrixBlock& block) {
                 return StridedRegion{get_dw_row(block, block.rows.begin), block.columns.size(),
                                      shape.out_channels, block.rows.size()};
               }});
    });
  });
}

}  // namespace falconet::kernels::implicit_gemm
