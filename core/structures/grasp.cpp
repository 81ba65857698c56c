#include "falconet/core/structures/grasp.h"

#include <algorithm>
#include <cmath>

namespace falconet {
namespace {

/// A convex polygon of fixed capacity. Clipping a rectangle four times gives at most 8 vertices.
/// Even if rounding makes it non-convex, each clip adds at most 50 %, which gives 19.
struct ConvexPolygon {
  std::array<Point, 19> points;
  int count = 0;

  void add(Point point) { points[count++] = point; }
  Point get_next_vertex(int i) const { return points[i + 1 < count ? i + 1 : 0]; }
};

/// The part of `polygon` where dot(normal, point) <= limit: one Sutherland-Hodgman step.
ConvexPolygon clip_to_half_plane(const ConvexPolygon& polygon, Point normal, double limit) {
  const auto signed_distance = [&](Point p) { return normal.x * p.x + normal.y * p.y - limit; };
  ConvexPolygon clipped;
  for (int i = 0; i < polygon.count; ++i) {
    const Point start = polygon.points[i];
    const Point end = polygon.get_next_vertex(i);
    if (signed_distance(start) <= 0) clipped.add(start);
    if ((signed_distance(start) <= 0) != (signed_distance(end) <= 0)) {
      const double t = signed_distance(start) / (signed_distance(start) - signed_distance(end));
      clipped.add({start.x + t * (end.x - start.x), start.y + t * (end.y - start.y)});
    }
  }
  return clipped;
}

/// The unit vector along the opening.
Point get_opening_axis(const Grasp& grasp) {
  const double radians = to_radians(wrap_angle(grasp.angle));
  return {std::cos(radians), std::sin(radians)};
}

}  // namespace

double wrap_angle(double degrees) {
  const double remainder = std::fmod(degrees, 180);
  const double wrapped = remainder <= 0 ? remainder + 180 : remainder;
  return wrapped == 180 ? 0 : wrapped;  // A tiny negative angle rounds to 180.
}

double compute_angle_difference(double a, double b) {
  const double difference = wrap_angle(a - b);
  return std::min(difference, 180 - difference);
}

bool is_valid(const Grasp& grasp) {
  const auto [x, y, w, h, angle] = grasp;
  return w > 0 && h > 0 && std::isfinite(x * x + y * y + w * w + h * h + angle);
}

std::array<Point, 4> get_corners(const Grasp& grasp) {
  const Point axis = get_opening_axis(grasp);
  const auto to_image_point = [&](double local_x, double local_y) {
    return Point{grasp.x + local_x * axis.x - local_y * axis.y,
                 grasp.y + local_x * axis.y + local_y * axis.x};
  };
  const double u = grasp.w / 2;
  const double v = grasp.h / 2;
  return {to_image_point(-u, -v), to_image_point(u, -v), to_image_point(u, v),
          to_image_point(-u, v)};
}

Box get_bounding_box(const Grasp& grasp) {
  const auto [a, b, c, d] = get_corners(grasp);
  const auto [x1, x2] = std::minmax({a.x, b.x, c.x, d.x});
  const auto [y1, y2] = std::minmax({a.y, b.y, c.y, d.y});
  return {x1, y1, x2, y2};
}

// In the coordinate frame of `a`, `a` is |x| <= w / 2 and |y| <= h / 2, so `b` is clipped by four
// axis-aligned lines. The area is continuous as a vertex crosses a line, so shared edges need no
// tolerance.
double iou(const Grasp& a, const Grasp& b) {
  if (!is_valid(a) || !is_valid(b)) return 0;
  const Point offset{b.x - a.x, b.y - a.y};
  if (std::max(std::abs(offset.x), std::abs(offset.y)) > (a.w + a.h + b.w + b.h) / 2) return 0;

  const Point axis = get_opening_axis(a);
  const Grasp b_in_a_frame{offset.x * axis.x + offset.y * axis.y,
                           offset.y * axis.x - offset.x * axis.y, b.w, b.h, b.angle - a.angle};
  ConvexPolygon overlap;
  for (const Point corner : get_corners(b_in_a_frame)) overlap.add(corner);
  for (const double sign : {-1.0, 1.0}) {
    overlap =
        clip_to_half_plane(clip_to_half_plane(overlap, {sign, 0}, a.w / 2), {0, sign}, a.h / 2);
  }
  const double overlap_area =
      std::min({std::abs(compute_signed_area(std::span(overlap.points).first(overlap.count))),
                a.w * a.h, b.w * b.h});
  return overlap_area > 0 ? overlap_area / (a.w * a.h - overlap_area + b.w * b.h) : 0;
}

}  // namespace falconet
