#include "falconet/data/transforms/affine_transform.h"

namespace falconet {

AffineTransform AffineTransform::from_axis_aligned(const AxisAlignedTransform& transform) {
  const auto& [x, y] = transform;
  return {{x.scale, 0}, {0, y.scale}, {x.offset, y.offset}};
}

AffineTransform AffineTransform::from_rotation(double degrees, Point center) {
  const double cos = std::cos(to_radians(degrees));
  const double sin = std::sin(to_radians(degrees));
  AffineTransform result{{cos, sin}, {-sin, cos}};
  const Point rotated_center = result(center);
  result.translation = {center.x - rotated_center.x, center.y - rotated_center.y};
  return result;
}

Box AffineTransform::operator()(const Box& box) const {
  const AffineTransform& transform = *this;
  const Point a = transform(Point{box.x1, box.y1});
  const Point b = transform(Point{box.x2, box.y1});
  const Point c = transform(Point{box.x2, box.y2});
  const Point d = transform(Point{box.x1, box.y2});
  return {std::min({a.x, b.x, c.x, d.x}), std::min({a.y, b.y, c.y, d.y}),
          std::max({a.x, b.x, c.x, d.x}), std::max({a.y, b.y, c.y, d.y})};
}

AffineTransform AffineTransform::inverse() const {
  const double det = determinant();
  AffineTransform result{{y_axis.y / det, -x_axis.y / det}, {-y_axis.x / det, x_axis.x / det}};
  result.translation = result.transform_vector({-translation.x, -translation.y});
  return result;
}

AffineTransform AffineTransform::prepend_inverse(const AxisAlignedTransform& first) const {
  AffineTransform result{{x_axis.x / first.x.scale, x_axis.y / first.x.scale},
                         {y_axis.x / first.y.scale, y_axis.y / first.y.scale}};
  const Point offset = result.transform_vector({first.x.offset, first.y.offset});
  result.translation = {translation.x - offset.x, translation.y - offset.y};
  return result;
}

}  // namespace falconet
