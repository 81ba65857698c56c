// Pixel (i, j) covers [i, i + 1) x [j, j + 1), so a W x H image spans (0, 0) to (W, H).
#pragma once

#include <algorithm>
#include <numbers>
#include <span>
#include <vector>

namespace falconet {

constexpr double to_radians(double degrees) { return degrees * (std::numbers::pi / 180); }
constexpr double to_degrees(double radians) { return radians * (180 / std::numbers::pi); }

struct ImageSize {
  int width = 0;
  int height = 0;

  bool operator==(const ImageSize&) const = default;
};

struct Point {
  double x = 0;
  double y = 0;

  bool operator==(const Point&) const = default;
};

/// Vertices in order. The polygon is implicitly closed.
using Polygon = std::vector<Point>;

/// An axis-aligned bounding box in pixels, in XYXY format. centre() is the center point.
struct Box {
  double x1 = 0;
  double y1 = 0;
  double x2 = 0;
  double y2 = 0;

  double width() const { return x2 - x1; }
  double height() const { return y2 - y1; }
  double area() const { return width() * height(); }
  double shorter_side() const { return std::min(width(), height()); }
  Point centre() const { return {x1 + width() / 2, y1 + height() / 2}; }

  bool contains(Point p) const { return p.x >= x1 && p.x < x2 && p.y >= y1 && p.y < y2; }

  bool operator==(const Box&) const = default;
};

/// The smallest box that contains `points`; all zero if `points` is empty.
inline Box get_bounding_box(const Polygon& points) {
  if (points.empty()) return {};
  Box box{points[0].x, points[0].y, points[0].x, points[0].y};
  for (const auto& [x, y] : points)
    box = {std::min(box.x1, x), std::min(box.y1, y), std::max(box.x2, x), std::max(box.y2, y)};
  return box;
}

inline Box clip(const Box& box, ImageSize image) {
  const auto x = [&](double value) { return std::clamp<double>(value, 0, image.width); };
  const auto y = [&](double value) { return std::clamp<double>(value, 0, image.height); };
  return {x(box.x1), y(box.y1), x(box.x2), y(box.y2)};
}

/// The intersection box. Its width or height is 0 or negative if `a` and `b` do not overlap.
inline Box intersection(const Box& a, const Box& b) {
  return {std::max(a.x1, b.x1), std::max(a.y1, b.y1), std::min(a.x2, b.x2), std::min(a.y2, b.y2)};
}

inline double intersection_area(const Box& a, const Box& b) {
  const Box overlap = intersection(a, b);
  return std::max(overlap.width(), 0.0) * std::max(overlap.height(), 0.0);
}

/// Intersection over union; 0 for boxes that do not overlap or have no area.
inline double iou(const Box& a, const Box& b) {
  const double overlap = intersection_area(a, b);
  return overlap > 0 ? overlap / (a.area() + b.area() - overlap) : 0;
}

inline Box sort_corners(const Box& box) {
  return {std::min(box.x1, box.x2), std::min(box.y1, box.y2), std::max(box.x1, box.x2),
          std::max(box.y1, box.y2)};
}

/// The smallest box that contains both `box` and `p`.
inline Box expand_to_include(const Box& box, Point p) {
  return {std::min(box.x1, p.x), std::min(box.y1, p.y), std::max(box.x2, p.x),
          std::max(box.y2, p.y)};
}

/// The point of the segment from `a` to `b` that is nearest to `p`.
inline Point project_onto_segment(Point a, Point b, Point p) {
  const Point d{b.x - a.x, b.y - a.y};
  const double dot_product = (p.x - a.x) * d.x + (p.y - a.y) * d.y;
  const double t = dot_product > 0 ? std::min(dot_product / (d.x * d.x + d.y * d.y), 1.0) : 0;
  return {a.x + t * d.x, a.y + t * d.y};
}

/// The point on the edges of `polygon` that is nearest to `p`. `polygon` must not be empty.
inline Point project_onto_polygon(const Polygon& polygon, Point p) {
  const auto squared_distance = [&](Point q) {
    return (q.x - p.x) * (q.x - p.x) + (q.y - p.y) * (q.y - p.y);
  };
  Point nearest = polygon.front();
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point projection = project_onto_segment(polygon[i], polygon[(i + 1) % polygon.size()], p);
    if (squared_distance(projection) < squared_distance(nearest)) nearest = projection;
  }
  return nearest;
}

/// The signed area by the shoelace formula: negative if `corners` run counterclockwise on screen.
inline double compute_signed_area(std::span<const Point> corners) {
  double twice_area = 0;
  for (size_t i = 0; i < corners.size(); ++i) {
    const Point& next = corners[i + 1 < corners.size() ? i + 1 : 0];
    twice_area += corners[i].x * next.y - next.x * corners[i].y;
  }
  return twice_area / 2;
}

/// The corners of `box`, clockwise from the top-left.
inline Polygon get_corners(const Box& box) {
  return {{box.x1, box.y1}, {box.x2, box.y1}, {box.x2, box.y2}, {box.x1, box.y2}};
}

}  // namespace falconet
