#pragma once

#include <algorithm>
#include <cmath>

#include "falconet/core/base/index.h"
#include "falconet/core/structures/geometry.h"

namespace falconet {

/// A rectangle with integer coordinates: columns [x1, x2) of rows [y1, y2).
struct PixelRect {
  int x1 = 0;
  int y1 = 0;
  int x2 = 0;
  int y2 = 0;

  static PixelRect from_size(ImageSize size) { return {0, 0, size.width, size.height}; }

  int width() const { return x2 - x1; }
  int height() const { return y2 - y1; }
  ImageSize size() const { return {width(), height()}; }
  Index pixel_count() const { return Index{width()} * height(); }
  Box box() const { return {1.0 * x1, 1.0 * y1, 1.0 * x2, 1.0 * y2}; }

  /// The row-major index of pixel (x, y) within the rectangle.
  Index get_pixel_index(int x, int y) const { return Index{y - y1} * width() + (x - x1); }

  bool contains(Point point) const { return box().contains(point); }

  /// Clamps the coordinates of `box` to the rectangle.
  Box clip(const Box& box) const {
    const auto clamp_x = [&](double value) { return std::clamp<double>(value, x1, x2); };
    const auto clamp_y = [&](double value) { return std::clamp<double>(value, y1, y2); };
    return {clamp_x(box.x1), clamp_y(box.y1), clamp_x(box.x2), clamp_y(box.y2)};
  }

  /// Rounds `box` outward to pixels, expands it by `margin` pixels and clips it to the rectangle.
  PixelRect get_overlapping_pixels(const Box& box, int margin = 0) const {
    const Box clipped = clip({std::floor(box.x1) - margin, std::floor(box.y1) - margin,
                              std::ceil(box.x2) + margin, std::ceil(box.y2) + margin});
    return {static_cast<int>(clipped.x1), static_cast<int>(clipped.y1),
            static_cast<int>(clipped.x2), static_cast<int>(clipped.y2)};
  }
};

}  // namespace falconet
