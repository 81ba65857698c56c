// The Winograd backward-weights pass: dU[p] = V[p]^T dM[p], then dw = G^T dU G.
#include "falconet/core/kernels/conv/winograd/filter.h"
#include "falconet/core/kernels/conv/winograd/tiles.h"
#include "falconet/core/kernels/conv/winograd/winograd.h"
#include "falconet/core/kernels/gemm/bfloat16.h"
#include "falconet/core/kernels/gemm/gemm.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels::winograd {
namespace {

/// Sets `dw` to the gradient from `tiles`, or adds that gradient with `accumulate`.
void compute_chunk_gradient(const ConvShape& shape, const Tiling& tiling, Range tiles,
                            const float* x, const float* dy, bool accumulate, float* dw) {
  constexpr Index kOutputBlock = 64;
  const Index input_block = shape.in_channels % 48 == 0 || shape.in_channels > 128
                                ? 48
                                : std::min<Index>(shape.in_channels, 32);
  const OwnedPlanes v(tiles.size(), shape.in_channels, input_block,
                      select_pairing(Pairing::rows, shape));
  const OwnedPlanes dm(tiles.size(), shape.out_channels, get_panel_width(),
                       select_pairing(Pairing::rows, shape));
  parallel_for_ranges(tiles.size(), 16, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      transform_input(tiling.get_input_tile(x, tiles.begin + row), {v, row, shape.in_channels});
      transform_output_gradient(tiling.get_output_gradient_tile(dy, tiles.begin + row),
                                {dm, row, shape.out_channels});
    }
  });

  // Each task computes one block of dU, and transforms it to 3 x 3 taps while it is in cache.
  const Range all_inputs{0, shape.in_channels};
  const Range all_outputs{0, shape.out_channels};
  const Index input_block_count = all_inputs.count_blocks(input_block);
  parallel_for(input_block_count * all_outputs.count_blocks(kOutputBlock), [&](Index task) {
    const Range inputs = all_inputs.get_block(task % input_block_count, input_block);
    const Range outputs = all_outputs.get_block(task / input_block_count, kOutputBlock);
    const OwnedPlanes du(inputs.size(), outputs.size());
    for (Index plane = 0; plane < kPlaneCount; ++plane) {
      multiply_panels({.rows = inputs.size(),
                       .columns = outputs.size(),
                       .depth = count_words(tiles.size(), shape.precision),
                       .a = v.at(plane, 0, inputs.begin),
                       .a_row_stride = 1,
                       .a_depth_stride = v.panel_width,
                       .b = dm.at(plane, 0, outputs.begin),
                       .b_panel_stride = dm.panel_stride,
                       .c = du.at(plane),
                       .c_row_stride = du.panel_width,
                       .precision = shape.precision,
                       .prefetch = {get_panel_region(v, (plane + 1) % kPlaneCount, inputs),
                                    get_panel_region(dm, (plane + 1) % kPlaneCount, outputs),
                                    Filter{shape, dw}
                                        .get_tap_region(plane / 4, inputs, outputs)
                                        .get_part(plane % 4, 4)}});
    }
    for (Index c = inputs.begin; c < inputs.end; ++c) {
      transform_filter_gradient({du, c - inputs.begin, outputs.size()}, accumulate,
                                get_filter_taps(shape, dw, c, outputs.begin));
    }
  });
}

}  // namespace

void backward_weights(const ConvShape& shape, const float* x, const float* dy, float* dw) {
  const Tiling tiling(shape);
  const Index size = shape.w_shape().count();
  // Tiles are processed in chunks whose planes fit in cache. Several chunks are also divided into
  // an even number of parallel splits, so that no core reads planes that another core wrote.
  const Index chunk_size = size <= Index{9} * 128 * 128 ? 128 : 200;
  constexpr Index kMaxPartialSums = 1 << 22;
  const Index split_pair_count = std::min(
      (tiling.tiles().size() + chunk_size / 2) / (2 * chunk_size), kMaxPartialSums / (2 * size));
  const Index split_count = std::clamp<Index>(2 * split_pair_count, 1, 16);
  run_split_k(split_count, size, dw, [&](Index split, float* partial) {
    const Range tiles = tiling.tiles().get_part(split, split_count);
    const Index chunk_count = tiles.count_blocks(chunk_size * 5 / 4);
    for (Index chunk = 0; chunk < chunk_count; ++chunk) {
      compute_chunk_gradient(shape, tiling, tiles.get_part(chunk, chunk_count), x, dy, chunk > 0,
                             partial);
    }
  });
}

}  // namespace falconet::kernels::winograd
