// A 2D affine transform. One transform applies to an image and to all its labels.
#pragma once

#include "falconet/core/structures/geometry.h"
#include "falconet/data/transforms/axis_aligned_transform.h"

namespace falconet {

/// p' = translation + p.x * x_axis + p.y * y_axis
struct AffineTransform {
  Point x_axis{1, 0};
  Point y_axis{0, 1};
  Point translation;

  static AffineTransform from_axis_aligned(const AxisAlignedTransform& transform);
  static AffineTransform from_scale(double scale) { return {{scale, 0}, {0, scale}}; }

  /// A rotation about `center`. Positive `degrees` are clockwise on screen.
  static AffineTransform from_rotation(double degrees, Point center = {});

  /// Applies the linear part only, without the translation.
  Point transform_vector(Point v) const {
    return {v.x * x_axis.x + v.y * y_axis.x, v.x * x_axis.y + v.y * y_axis.y};
  }
  Point operator()(Point point) const {
    const Point linear = transform_vector(point);
    return {translation.x + linear.x, translation.y + linear.y};
  }

  /// The axis-aligned bounding box of the four transformed corners.
  Box operator()(const Box& box) const;

  double determinant() const { return x_axis.x * y_axis.y - x_axis.y * y_axis.x; }
  bool is_reflection() const { return determinant() < 0; }
  bool has_rotation() const { return x_axis.y != 0 || y_axis.x != 0; }

  /// Requires !has_rotation().
  AxisAlignedTransform to_axis_aligned() const {
    return {{x_axis.x, translation.x}, {y_axis.y, translation.y}};
  }

  /// The composition p -> next((*this)(p)).
  AffineTransform then(const AffineTransform& next) const {
    return {next.transform_vector(x_axis), next.transform_vector(y_axis), next(translation)};
  }
  AffineTransform inverse() const;

  /// The composition p -> (*this)(first^-1(p)), for coordinates that `first` has transformed.
  AffineTransform prepend_inverse(const AxisAlignedTransform& first) const;
};

}  // namespace falconet
