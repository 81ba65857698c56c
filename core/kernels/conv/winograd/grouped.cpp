#include "falconet/core/kernels/conv/winograd/grouped.h"

#include <numeric>

#include "falconet/core/kernels/conv/grouped.h"
#include "falconet/core/kernels/conv/grouped_micro_kernel.h"
#include "falconet/core/kernels/conv/winograd/tiles.h"
#include "falconet/core/kernels/gemm/gemm.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels::winograd::narrow_groups {
namespace {

constexpr Index kTilesPerTask = 96;
constexpr Index kTilesPerBlock = grouped::MatrixBatch::kRows;

/// The number of channels processed together. Smaller blocks would read runs too short for the
/// hardware prefetcher.
Index get_channel_block_size(const ConvShape& shape) { return std::gcd(shape.out_channels, 128); }

/// Returns `tile` with each pixel pointer advanced by `channels`.
template <class T, size_t kTileSize>
Tile<T, kTileSize> offset_channels(Tile<T, kTileSize> tile, Index channels) {
  for (T*& pixel : tile) pixel += channels;
  return tile;
}

/// Planes for kTilesPerBlock tiles of one channel block.
struct BlockPlanes : OwnedPlanes {
  explicit BlockPlanes(Index block_size) : OwnedPlanes(kTilesPerBlock, block_size) { clear(); }
  void clear() const { std::fill_n(data, kPlaneCount * plane_stride, 0.0F); }
  grouped::MatrixBatch as_matrix_batch(const ConvShape& shape) const {
    return {kPlaneCount, plane_stride, panel_width, shape.group_in_channels()};
  }
};

/// A transformed filter or its gradient. The 36 planes of each channel block are contiguous.
class TransformedFilter {
 public:
  explicit TransformedFilter(const ConvShape& shape)
      : block_size_(get_channel_block_size(shape)),
        plane_size_(shape.group_in_channels() * block_size_),
        size_(kPlaneCount * shape.group_in_channels() * shape.out_channels),
        memory_(size_) {}

  Planes get_block(Index first_channel) const {
    return {memory_.data() + first_channel / block_size_ * kPlaneCount * plane_size_, plane_size_,
            0, block_size_};
  }
  void clear() const { std::fill_n(memory_.data(), size_, 0.0F); }

 private:
  Index block_size_, plane_size_, size_;
  Workspace memory_;
};

}  // namespace

bool is_supported(const ConvShape& shape) {
  if (shape.kernel != 3 || shape.stride != 1 || shape.dilation != 1 ||
      !grouped::is_supported(shape))
    return false;
  // Below 4 channels per group, the transforms cost more than the multiplications that they save.
  return shape.group_in_channels() >= 4 && shape.in_channels % kMaxLanes == 0 &&
         shape.output.y >= 8 && shape.output.x >= 8;
}

void forward(const ConvShape& shape, const float* x, const float* w, Epilogue<float> epilogue,
             float* y) {
  const Index block_size = get_channel_block_size(shape);
  const TransformedFilter u(shape);
  for (Index c = 0; c < shape.out_channels; c += block_size) {
    for (Index j = 0; j < shape.group_in_channels(); ++j)
      transform_filter(get_filter_taps(shape, w, j, c), {u.get_block(c), j, block_size});
  }
  const Tiling tiling(shape);
  const Index grain =
      round_up(std::clamp<Index>(tiling.tiles().size() / 16, 1, kTilesPerTask), kTilesPerBlock);
  parallel_for_ranges(tiling.tiles().size(), grain, [&](Index begin, Index end) {
    const BlockPlanes v(block_size);

    std::array<Tile<const float, 6>, kTilesPerBlock> inputs{};
    std::array<OutputOffsets, kTilesPerBlock> outputs{};
    for (Index first = begin; first < end; first += kTilesPerBlock) {
      const Index count = std::min(kTilesPerBlock, end - first);
      for (Index t = 0; t < count; ++t) {
        inputs[t] = tiling.get_input_tile(x, first + t);
        outputs[t] = tiling.get_output_offsets(first + t);
      }
      for (Index c = 0; c < shape.out_channels; c += block_size) {
        for (Index t = 0; t < count; ++t)
          transform_input(offset_channels(inputs[t], c), {v, t, block_size});
        grouped::convolve_pointwise(v.as_matrix_batch(shape), v.data, u.get_block(c).data,
                                    u.get_block(c).plane_stride);

        for (Index t = 0; t < count; ++t)
          transform_output({v, t, block_size}, epilogue.with_channel_offset(c), outputs[t], y + c);
      }
    }
  });
}

void backward_data(const ConvShape& shape, const float* dy, const float* w,
                   Epilogue<float> epilogue, float* dx) {
  // Flip the filter spatially, and transpose each group's channels.
  const Index group_size = shape.group_in_channels();
  const Index channels = shape.out_channels;
  std::vector<float> flipped(shape.w_shape().count());
  for (Index tap = 0; tap < 9; ++tap) {
    for (Index j = 0; j < group_size; ++j) {
      for (Index c = 0; c < channels; ++c)
        flipped[((8 - tap) * group_size + j) * channels + c] =
            w[grouped::get_transposed_weight_index(shape, tap, j, c)];
    }
  }
  forward(get_backward_data_shape(shape), dy, flipped.data(), epilogue, dx);
}

void backward_weights(const ConvShape& shape, const float* x, const float* dy, float* dw) {
  const Tiling tiling(shape);
  const Index block_size = get_channel_block_size(shape);
  const Index split_count = std::clamp<Index>(tiling.tiles().size() / kTilesPerTask / 2 * 2, 2, 16);
  run_split_k(split_count, shape.w_shape().count(), dw, [&](Index split, float* partial) {
    const Range tiles = tiling.tiles().get_part(split, split_count);
    const TransformedFilter du(shape);
    du.clear();
    const BlockPlanes v(block_size);
    const BlockPlanes dm(block_size);
    std::array<Tile<const float, 6>, kTilesPerBlock> inputs{};
    std::array<Tile<const float, 4>, kTilesPerBlock> gradients{};
    for (Index first = tiles.begin; first < tiles.end; first += kTilesPerBlock) {
      const Index count = std::min(kTilesPerBlock, tiles.end - first);
      if (count < kTilesPerBlock) dm.clear();  // The unused rows then contribute zero.
      for (Index t = 0; t < count; ++t) {
        inputs[t] = tiling.get_input_tile(x, first + t);
        gradients[t] = tiling.get_output_gradient_tile(dy, first + t);
      }
      for (Index c = 0; c < shape.out_channels; c += block_size) {
        for (Index t = 0; t < count; ++t) {
          transform_input(offset_channels(inputs[t], c), {v, t, block_size});
          transform_output_gradient(offset_channels(gradients[t], c), {dm, t, block_size});
        }
        grouped::accumulate_pointwise_gradients(v.as_matrix_batch(shape), v.data, dm.data,
                                                du.get_block(c).data, du.get_block(c).plane_stride);
      }
    }
    for (Index c = 0; c < shape.out_channels; c += block_size) {
      for (Index j = 0; j < shape.group_in_channels(); ++j)
        transform_filter_gradient({du.get_block(c), j, block_size}, false,
                                  get_filter_taps(shape, partial, j, c));
    }
  });
}

}  // namespace falconet::kernels::winograd::narrow_groups
