#pragma once

#include "falconet/core/kernels/conv/winograd/transforms.h"
#include "falconet/core/kernels/gemm/prefetcher.h"
#include "falconet/core/kernels/transpose.h"
#include "falconet/core/kernels/workspace.h"

namespace falconet::kernels::winograd {

/// The filter of a pass: `w` itself or, for the backward-data pass, `w` flipped spatially with its
/// channels transposed:
///
///   flipped[ky, kx, input, output] = w[2 - ky, 2 - kx, output, input]
struct Filter {
  const ConvShape& shape;
  const float* w;
  bool flipped = false;

  /// The region of `w` that holds the [inputs, outputs] block of one tap.
  StridedRegion get_tap_region(Index tap, Range inputs, Range outputs) const {
    const float* matrix = w + (flipped ? 8 - tap : tap) * shape.in_channels * shape.out_channels;
    if (flipped)
      return {matrix + outputs.begin * shape.in_channels + inputs.begin, inputs.size(),
              shape.in_channels, outputs.size()};
    return {matrix + inputs.begin * shape.out_channels + outputs.begin, outputs.size(),
            shape.out_channels, inputs.size()};
  }

  /// Transforms kMaxLanes input channels, starting at `first_input`, into the rows of `u` that
  /// start at `first_row`.
  void transform(Index first_input, Range outputs, const Planes& u, Index first_row) const {
    const Range inputs{first_input, first_input + kMaxLanes};
    const Index width = outputs.size();
    const Index tap_size = kMaxLanes * (width + 1);
    const Workspace block(flipped ? 9 * tap_size : 0);
    Tile<const float, 3> taps;
    for (Index tap = 0; tap < 9; ++tap) {
      const StridedRegion region = get_tap_region(tap, inputs, outputs);
      if (flipped)
        transpose(region.start, region.stride, width, kMaxLanes, block.data() + tap * tap_size,
                  width);
      taps[tap] = flipped ? block.data() + tap * tap_size : region.start;
    }
    taps.prefetch_offset = flipped ? width : shape.out_channels;
    for (Index row = first_row; row < first_row + kMaxLanes; ++row) {
      transform_filter(taps, {u, row, width});
      for (const float*& tap : taps) tap += taps.prefetch_offset;
    }
  }
};

}  // namespace falconet::kernels::winograd
