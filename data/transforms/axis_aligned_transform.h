// Transforms between pixel grids that scale and translate each axis. A negative scale flips the
// axis. For rotation, see affine_transform.h.
#pragma once

#include "falconet/data/transforms/pixel_rect.h"

namespace falconet {

/// coordinate' = scale * coordinate + offset
struct AxisTransform {
  double scale = 1;
  double offset = 0;

  double operator()(double coordinate) const { return scale * coordinate + offset; }
  double apply_inverse(double coordinate) const { return (coordinate - offset) / scale; }
};

struct AxisAlignedTransform {
  AxisTransform x;
  AxisTransform y;

  static AxisAlignedTransform from_scale(double scale) { return {{scale, 0}, {scale, 0}}; }

  Box operator()(const Box& box) const {
    return sort_corners({x(box.x1), y(box.y1), x(box.x2), y(box.y2)});
  }
};

}  // namespace falconet
