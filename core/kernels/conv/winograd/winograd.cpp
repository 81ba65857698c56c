#include "falconet/core/kernels/conv/winograd/winograd.h"

#include "falconet/core/kernels/conv/winograd/filter.h"
#include "falconet/core/kernels/conv/winograd/per_thread_planes.h"
#include "falconet/core/kernels/conv/winograd/tiles.h"
#include "falconet/core/kernels/gemm/bfloat16.h"
#include "falconet/core/kernels/gemm/micro_kernel.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels::winograd {
namespace {

void transform_output_tiles(const Tiling& tiling, Range tiles, Range outputs, const Planes& m,
                            const Epilogue<float>& epilogue, float* y) {
  for (Index t = tiles.begin; t < tiles.end; ++t) {
    transform_output({m, t - tiles.begin, outputs.size()},
                     epilogue.with_channel_offset(outputs.begin), tiling.get_output_offsets(t),
                     y + outputs.begin);
  }
}

/// For each plane p, sets m[p] = v[p][tiles, inputs] u[p][:, outputs], accumulating if `inputs` is
/// not the first block, and prefetches get_prefetch_regions(p).
template <class GetPrefetchRegions>
void multiply_planes(Precision precision, Range tiles, Range inputs, Range outputs, const Planes& v,
                     const Planes& u, const Planes& m,
                     const GetPrefetchRegions& get_prefetch_regions) {
  for (Index plane = 0; plane < kPlaneCount; ++plane) {
    multiply_panels({.rows = tiles.size(),
                     .columns = outputs.size(),
                     .depth = count_words(inputs.size(), precision),
                     .a = v.at(plane, tiles.begin, inputs.begin),
                     .a_row_stride = v.panel_width,
                     .a_depth_stride = 1,
                     .b = u.at(plane, 0, outputs.begin),
                     .b_panel_stride = u.panel_stride,
                     .c = m.at(plane),
                     .c_row_stride = m.panel_width,
                     .accumulate = inputs.begin > 0,
                     .precision = precision,
                     .prefetch = get_prefetch_regions(plane)});
  }
}

/// The tiles of `task`, in multiples of the micro-kernel's kTileRows. This partition does not
/// change any summation order, so it may depend on the thread count.
Range get_task_tiles(Range tiles, Index task, Index task_count) {
  const Range row_blocks = Range{0, tiles.count_blocks(kTileRows)}.get_part(task, task_count);
  return {row_blocks.begin * kTileRows, std::min(row_blocks.end * kTileRows, tiles.end)};
}

/// For many tiles: transforms the filter first. Each task then runs the input transform, the GEMMs
/// and the output transform on a few tiles while they are in cache.
void forward_by_tiles(const ConvShape& shape, const Tiling& tiling, const float* x, const Filter& w,
                      Epilogue<float> epilogue, float* y) {
  const Range inputs{0, shape.in_channels};
  const Range all_outputs{0, shape.out_channels};
  std::optional<OwnedPlanes> shared_filter;
  const PerThreadPlanes per_thread;
  const auto allocate_planes = [&](std::optional<OwnedPlanes>& u) -> const Planes& {
    return u.emplace(shape.in_channels, shape.out_channels, get_panel_width(),
                     select_pairing(Pairing::rows, shape));
  };
  // All threads share the transform of a large filter; each thread transforms a small one itself.
  if (shape.in_channels * shape.out_channels > Index{128} * 128) {
    const Planes& u = allocate_planes(shared_filter);
    parallel_for_ranges(shape.in_channels, kMaxLanes,
                        [&](Index first, Index) { w.transform(first, all_outputs, u, first); });
  }
  const auto transform_filter_serially = [&](std::optional<OwnedPlanes>& planes) {
    const Planes& u = allocate_planes(planes);
    for (Index first = 0; first < shape.in_channels; first += kMaxLanes)
      w.transform(first, all_outputs, u, first);
  };

  // A small filter stays in L2 with a few tiles. A large one streams from L3 once per task, so its
  // tasks take more tiles.
  const Index max_tiles_per_task = shape.in_channels * shape.out_channels > 64 * 64 ? 48 : 12;
  const Index task_count =
      round_up(tiling.tiles().count_blocks(max_tiles_per_task), get_thread_count());
  const Index output_block = get_balanced_block_size(shape.out_channels, 128, get_panel_width());
  parallel_for(task_count, [&](Index task) {
    const Range tiles = get_task_tiles(tiling.tiles(), task, task_count);
    if (tiles.size() == 0) return;
    const Planes& u = shared_filter ? *shared_filter : per_thread.get(transform_filter_serially);
    const OwnedPlanes v(tiles.size(), shape.in_channels, shape.in_channels,
                        select_pairing(Pairing::channels, shape));
    const OwnedPlanes m(tiles.size(), output_block);
    for (Index t = tiles.begin; t < tiles.end; ++t) {
      transform_input(tiling.get_input_tile(x, t), {v, t - tiles.begin, shape.in_channels});
    }
    for (Index i = 0; i < all_outputs.count_blocks(output_block); ++i) {
      const Range outputs = all_outputs.get_block(i, output_block);
      multiply_planes(shape.precision, {0, tiles.size()}, inputs, outputs, v, u, m,
                      [&](Index plane) {
                        return Prefetcher::Regions{
                            StridedRegion{v.at((plane + 1) % kPlaneCount), v.plane_stride},
                            get_panel_region(u, (plane + 1) % kPlaneCount, outputs)};
                      });
      transform_output_tiles(tiling, tiles, outputs, m, epilogue, y);
    }
  });
}

/// For few tiles and many channels: the transformed filter is four times the size of the filter,
/// and writing and rereading it would cost more than the GEMMs. The input is transformed first, and
/// each task transforms the filter of its output channels block by block, in cache.
void forward_by_channels(const ConvShape& shape, const Tiling& tiling, const float* x,
                         const Filter& w, Epilogue<float> epilogue, float* y) {
  const Range all_tiles = tiling.tiles();
  const PerThreadPlanes per_thread;
  const auto transform_tiles = [&](std::optional<OwnedPlanes>& planes) {
    const Planes& v =
        planes.emplace(all_tiles.size(), shape.in_channels, shape.in_channels + 2 * kMaxLanes,
                       select_pairing(Pairing::channels, shape));
    for (Index t = 0; t < all_tiles.size(); ++t)
      transform_input(tiling.get_input_tile(x, t), {v, t, shape.in_channels});
  };

  const Range all_inputs{0, shape.in_channels};
  const Range all_outputs{0, shape.out_channels};
  const Index output_block = std::max<Index>(get_panel_width(), 32);
  constexpr Index kInputBlock = 64;
  const Index output_block_count = all_outputs.count_blocks(output_block);
  // Split the tiles among otherwise idle threads, although each then repeats the filter transform.
  const Index tile_split_count = std::clamp<Index>(get_thread_count() / output_block_count, 1,
                                                   all_tiles.count_blocks(4 * kTileRows));
  parallel_for(tile_split_count * output_block_count, [&](Index task) {
    const Range tiles = get_task_tiles(all_tiles, task / output_block_count, tile_split_count);
    const Range outputs = all_outputs.get_block(task % output_block_count, output_block);
    const Planes& v = per_thread.get(transform_tiles);
    const OwnedPlanes u(kInputBlock, outputs.size(), get_panel_width(),
                        select_pairing(Pairing::rows, shape));
    const OwnedPlanes m(tiles.size(), outputs.size());
    for (Index i = 0; i < all_inputs.count_blocks(kInputBlock); ++i) {
      const Range inputs = all_inputs.get_block(i, kInputBlock);
      for (Index row = 0; row < inputs.size(); row += kMaxLanes)
        w.transform(inputs.begin + row, outputs, u, row);
      const auto get_prefetch_regions = [&](Index plane) {
        // Each tap of the next filter block is prefetched over four planes.
        const Range next_inputs = all_inputs.get_block(i + 1, kInputBlock);
        return Prefetcher::Regions{
            next_inputs.size() > 0
                ? w.get_tap_region(plane / 4, next_inputs, outputs).get_part(plane % 4, 4)
                : StridedRegion(),
            StridedRegion{v.at((plane + 1) % kPlaneCount, tiles.begin, inputs.begin),
                          count_words(inputs.size(), shape.precision), v.panel_width,
                          tiles.size()}};
      };
      multiply_planes(shape.precision, tiles, inputs, {0, outputs.size()}, v, u, m,
                      get_prefetch_regions);
    }
    transform_output_tiles(tiling, tiles, outputs, m, epilogue, y);
  });
}

void convolve(const ConvShape& shape, const float* x, const Filter& w, Epilogue<float> epilogue,
              float* y) {
  const Tiling tiling(shape);
  const bool has_few_tiles =
      shape.out_channels >= 128 && tiling.tiles().size() <= (shape.out_channels >= 256 ? 192 : 48);
  (has_few_tiles ? forward_by_channels : forward_by_tiles)(shape, tiling, x, w, epilogue, y);
}

}  // namespace

bool is_supported(const ConvShape& shape) {
  if (shape.kernel != 3 || shape.stride != 1 || shape.dilation != 1 || shape.groups != 1)
    return false;
  if (shape.in_channels % kMaxLanes != 0 || shape.out_channels % kMaxLanes != 0) return false;
  // Transforming the filter costs about as much as six more tiles.
  return kPlaneCount * (Tiling::count_tiles(shape) + 6) < 7 * shape.batch * shape.output.area();
}

void forward(const ConvShape& shape, const float* x, const float* w, Epilogue<float> epilogue,
             float* y) {
  convolve(shape, x, {shape, w}, epilogue, y);
}

void backward_data(const ConvShape& shape, const float* dy, const float* w,
                   Epilogue<float> epilogue, float* dx) {
  const ConvShape backward_shape = get_backward_data_shape(shape);
  convolve(backward_shape, dy, {backward_shape, w, true}, epilogue, dx);
}

}  // namespace falconet::kernels::winograd
