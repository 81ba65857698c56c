#include "falconet/data/formats/annotations.h"

#include <cmath>
#include <mdspan>
#include <numbers>

namespace falconet {

Polygon make_polygon(std::span<const double> coordinates) {
  Polygon vertices(coordinates.size() / 2);
  const std::mdspan xy(coordinates.data(), vertices.size(), 2);
  for (std::size_t i = 0; i < vertices.size(); ++i) vertices[i] = {xy[i, 0], xy[i, 1]};
  return vertices;
}

Polygon make_ellipse(Point center, double radius_x, double radius_y, double angle) {
  constexpr int kVertexCount = 64;  // The polygon covers 99.8% of the ellipse.
  Polygon vertices;
  for (int i = 0; i < kVertexCount; ++i) {
    const double phase = 2 * std::numbers::pi * i / kVertexCount;
    vertices.push_back(
        {center.x + radius_x * std::cos(phase), center.y + radius_y * std::sin(phase)});
  }
  return rotate_points(std::move(vertices), center, angle);
}

Polygon rotate_points(Polygon points, Point center, double angle) {
  if (angle == 0) return points;
  for (Point& point : points) {
    const double x = point.x - center.x;
    const double y = point.y - center.y;
    point = {center.x + x * std::cos(angle) - y * std::sin(angle),
             center.y + x * std::sin(angle) + y * std::cos(angle)};
  }
  return points;
}

Annotation from_box(const Box& box) { return {.box = box, .area = std::abs(box.area())}; }

Annotation from_polygons(std::vector<Polygon> polygons) {
  Polygon vertices;
  double total_area = 0;
  for (const Polygon& polygon : polygons) {
    vertices.append_range(polygon);
    total_area += std::abs(compute_signed_area(polygon));
  }
  const Box box = get_bounding_box(vertices);
  return {
      .box = box, .area = std::min(total_area, box.area()), .segmentation = std::move(polygons)};
}

Annotation from_mask(Rle mask) {
  const Box box = get_bounding_box(mask);
  const auto pixel_count = static_cast<double>(area(mask));
  return {.box = box, .area = pixel_count, .segmentation = std::move(mask)};
}

Annotation from_rotated_box(const Box& box, double degrees) {
  Annotation annotation = from_box(box);
  if (degrees == 0) return annotation;
  annotation.box =
      get_bounding_box(rotate_points(get_corners(box), box.centre(), to_radians(degrees)));
  return annotation;
}

}  // namespace falconet
