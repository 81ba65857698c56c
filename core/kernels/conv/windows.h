// The sliding windows of a convolution. The forward and backward-data passes both compute, for each
// position of a grid, a sum over filter taps of a source image. They differ only in the window
// geometry.
#pragma once

#include <vector>

#include "falconet/core/kernels/conv/shape.h"

namespace falconet::kernels {

struct Tap {
  Size2d offset;  ///< Relative to the window's origin in the source.
  Index index;    ///< ky * kernel width + kx.
};

/// Window (i, j) of `grid` reads source pixels (i, j) * source_stride + tap.offset, and writes
/// target pixel (i, j) * target_stride + target_offset.
struct ConvWindows {
  Index batch;
  Size2d grid;
  Size2d source, source_stride;
  Size2d target, target_stride, target_offset;
  std::vector<Tap> taps;

  Index count() const { return batch * grid.area(); }

  bool is_in_source(Size2d pixel) const {
    return pixel.y >= 0 && pixel.y < source.y && pixel.x >= 0 && pixel.x < source.x;
  }
};

/// Iterates over the windows in row-major order, with no division after construction.
class WindowIterator {
 public:
  WindowIterator(const ConvWindows& windows, Index index)
      : windows_(windows),
        n_(index / windows_.grid.area()),
        i_(index / windows_.grid.x % windows_.grid.y),
        j_(index % windows_.grid.x) {}

  void advance() {
    if (++j_ < windows_.grid.x) return;
    j_ = 0;
    if (++i_ < windows_.grid.y) return;
    i_ = 0;
    ++n_;
  }

  bool is_in_bounds(Size2d offset) const {
    return windows_.is_in_source(
        {i_ * windows_.source_stride.y + offset.y, j_ * windows_.source_stride.x + offset.x});
  }
  Index get_source_pixel(Size2d offset = 0) const {
    return (n_ * windows_.source.y + i_ * windows_.source_stride.y + offset.y) * windows_.source.x +
           j_ * windows_.source_stride.x + offset.x;
  }
  Index get_target_pixel() const {
    return (n_ * windows_.target.y + i_ * windows_.target_stride.y + windows_.target_offset.y) *
               windows_.target.x +
           j_ * windows_.target_stride.x + windows_.target_offset.x;
  }

 private:
  const ConvWindows& windows_;
  Index n_, i_, j_;
};

/// The windows from x to y. Taps that read only padding, as most do on a 1 x 1 feature map, are
/// omitted.
ConvWindows get_forward_windows(const ConvShape& shape);

/// Zeroes `dw` for the taps that `windows` omits.
void zero_unused_tap_gradients(const ConvShape& shape, const ConvWindows& windows, float* dw);

/// The windows from dy to dx. With stride s, an input pixel contributes through every s-th tap
/// only, depending on its position modulo s. The pass therefore decomposes into s x s phases, each
/// with its own taps, and multiplies no inserted zeros.
std::vector<ConvWindows> get_backward_data_windows(const ConvShape& shape);

}  // namespace falconet::kernels
