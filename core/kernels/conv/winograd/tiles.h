// Definitions shared by the dense and the grouped Winograd kernels.
#pragma once

#include "falconet/core/kernels/conv/winograd/tiling.h"
#include "falconet/core/kernels/gemm/micro_kernel.h"
#include "falconet/core/kernels/range.h"
#include "falconet/core/kernels/workspace.h"

namespace falconet::kernels::winograd {

/// Planes that own their workspace.
struct OwnedPlanes : Planes {
  /// Packed in panels of `width` channels.
  OwnedPlanes(Index rows, Index channels, Index width, Pairing pairing = Pairing::none)
      : Planes(make_layout(pairing == Pairing::rows ? ceil_div(rows, 2) : rows,
                           ceil_div(channels, width),
                           pairing == Pairing::channels ? width / 2 : width, pairing)),
        memory(kPlaneCount * plane_stride) {
    data = memory.data();
  }
  /// Row-major.
  OwnedPlanes(Index rows, Index channels) : OwnedPlanes(rows, channels, channels) {}

  Workspace memory;

 private:
  static Planes make_layout(Index rows, Index panels, Index words, Pairing pairing) {
    // A plane stride of an odd number of cache lines avoids set conflicts among the 36 planes.
    const Index line_count = ceil_div(panels * rows * words, kMaxLanes) | 1;
    return {nullptr, line_count * kMaxLanes, rows * words, words, pairing};
  }
};

/// The pairing of a GEMM operand that is reduced over `reduction_axis`: none in float32.
inline Pairing select_pairing(Pairing reduction_axis, const ConvShape& shape) {
  return shape.precision == Precision::bfloat16 ? reduction_axis : Pairing::none;
}

/// The region of `plane` that holds `channels`, which must start at a panel boundary.
inline StridedRegion get_panel_region(const Planes& planes, Index plane, Range channels) {
  return {planes.at(plane, 0, channels.begin),
          channels.count_blocks(planes.panel_width) * planes.panel_stride};
}

/// The nine taps from channel `input` to the output channels that start at `first_output`.
template <class T>
Tile<T, 3> get_filter_taps(const ConvShape& shape, T* w, Index input, Index first_output) {
  Tile<T, 3> taps;
  taps.prefetch_offset = 4 * shape.out_channels;
  for (Index tap = 0; tap < 9; ++tap) {
    taps[tap] = w + (tap * shape.group_in_channels() + input) * shape.out_channels + first_output;
  }
  return taps;
}

/// The shape of the forward convolution that computes dx from dy.
inline ConvShape get_backward_data_shape(const ConvShape& shape) {
  return {.batch = shape.batch,
          .input = shape.output,
          .output = shape.input,
          .kernel = 3,
          .in_channels = shape.out_channels,
          .out_channels = shape.in_channels,
          .padding = {2 - shape.padding.y, 2 - shape.padding.x},
          .groups = shape.groups,
          .precision = shape.precision};
}

}  // namespace falconet::kernels::winograd
