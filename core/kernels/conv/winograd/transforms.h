// The transforms of Winograd F(4x4, 3x3) (Lavin and Gray 2015, arXiv 1509.09308):
//
//   y = A^T [(G w G^T) * (B^T x B)] A       x: 6 x 6, w: 3 x 3, y: 4 x 4, * elementwise
//
// Each function transforms one tile, vectorized over channels. A tile is an array of pixel pointers
// in row-major order. Channel counts must be multiples of kMaxLanes.
#pragma once

#include <array>

#include "falconet/core/kernels/conv/epilogue.h"

namespace falconet::kernels::winograd {

constexpr Index kPlaneCount = 6 * 6;

/// The axis whose adjacent elements share a word in bfloat16: the GEMM's reduction axis.
enum class Pairing { none, rows, channels };

/// 36 matrices of shape [rows, channels], one plane per point of the transformed tile. Each is
/// packed in panels of `panel_width` words, the layout that the micro-kernel reads.
struct Planes {
  float* data;
  Index plane_stride, panel_stride, panel_width;
  Pairing pairing = Pairing::none;

  float* at(Index plane, Index row = 0, Index channel = 0) const {
    if (pairing == Pairing::rows) row /= 2;
    if (pairing == Pairing::channels) channel /= 2;
    return data + plane * plane_stride + channel / panel_width * panel_stride + row * panel_width +
           channel % panel_width;
  }
};

/// The row of each plane that one tile occupies. With Pairing::rows, the even row of a pair must be
/// written before the odd one.
struct PlaneRow {
  const Planes& planes;
  Index row, channels;
};

template <class T, size_t kTileSize>
struct Tile : std::array<T*, kTileSize * kTileSize> {
  Index prefetch_offset = 0;  ///< From each pixel to the same pixel of the next tile.
};

/// The offset in y of each of a tile's 4 x 4 outputs; negative if the output is out of bounds.
struct OutputOffsets : std::array<Index, 16> {
  Index prefetch_offset = 0;
};

/// B^T x B
void transform_input(const Tile<const float, 6>& x, const PlaneRow& out);
/// G w G^T
void transform_filter(const Tile<const float, 3>& w, const PlaneRow& out);
/// A dy A^T
void transform_output_gradient(const Tile<const float, 4>& dy, const PlaneRow& out);
/// y = epilogue(A^T m A)
void transform_output(const PlaneRow& m, const Epilogue<float>& epilogue,
                      const OutputOffsets& offsets, float* y);
/// dw = G^T m G, or += with `accumulate`
void transform_filter_gradient(const PlaneRow& m, bool accumulate, const Tile<float, 3>& dw);

}  // namespace falconet::kernels::winograd
