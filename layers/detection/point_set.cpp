#include "falconet/layers/detection/point_set.h"

#include <array>
#include <cmath>

#include "falconet/core/base/error.h"

#include "falconet/core/structures/tensor_conversion.h"
#include "falconet/layers/ops.h"

namespace falconet {
namespace {

constexpr size_t kSideCount = 4;  // Top, right, bottom, left.

/// The coordinate that varies along a side, and the perpendicular one.
double Point::* get_tangential_axis(size_t side) { return side % 2 == 0 ? &Point::x : &Point::y; }
double Point::* get_normal_axis(size_t side) { return get_tangential_axis(side + 1); }

Point lerp_points(Point a, Point b, double t) {
  return {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
}

size_t find_nearest_vertex(Point p, const Polygon& contour) {
  const auto get_distance = [&](Point v) { return std::abs(v.x - p.x) + std::abs(v.y - p.y); };
  return std::ranges::min_element(contour, {}, get_distance) - contour.begin();
}

/// Projects `p`, perpendicular to `side`, onto the contour between vertices `first` and `last`.
std::optional<Point> project_point(Point p, size_t side, const Polygon& contour, size_t first,
                                   size_t last) {
  const auto get_distance = [&](Point q) {
    return std::abs(q.*get_normal_axis(side) - p.*get_normal_axis(side));
  };
  std::optional<Point> nearest;
  for (size_t i = first; i != last; i = (i + 1) % contour.size()) {
    const Point a = contour[i];
    const Point b = contour[(i + 1) % contour.size()];
    const double length = b.*get_tangential_axis(side) - a.*get_tangential_axis(side);
    const double t =
        length != 0 ? (p.*get_tangential_axis(side) - a.*get_tangential_axis(side)) / length : -1;
    if (t < 0 || t > 1) continue;
    const Point intersection = lerp_points(a, b, t);
    if (!nearest || get_distance(intersection) < get_distance(*nearest)) nearest = intersection;
  }
  return nearest;
}

std::vector<std::optional<Point>> project_sides(const Polygon& anchor, const Polygon& contour) {
  const size_t per_side = anchor.size() / kSideCount;
  std::array<size_t, kSideCount> corner_vertices{};
  for (size_t side = 0; side < kSideCount; ++side)
    corner_vertices[side] = find_nearest_vertex(anchor[side * per_side], contour);
  std::vector<std::optional<Point>> targets;
  for (size_t side = 0; side < kSideCount; ++side) {
    targets.emplace_back(contour[corner_vertices[side]]);
    for (size_t i = 1; i < per_side; ++i) {
      targets.push_back(project_point(anchor[side * per_side + i], side, contour,
                                      corner_vertices[side],
                                      corner_vertices[(side + 1) % kSideCount]));
    }
  }
  return targets;
}

}  // namespace

Polygon make_border_points(const Box& box, int count) {
  require(count > 0 && count % kSideCount == 0,
          "make_border_points: {} points cannot be divided among four sides", count);
  const std::array<Point, kSideCount> corners{
      {{box.x1, box.y1}, {box.x2, box.y1}, {box.x2, box.y2}, {box.x1, box.y2}}};
  const int per_side = count / static_cast<int>(kSideCount);
  Polygon points;
  for (size_t side = 0; side < kSideCount; ++side) {
    for (int i = 0; i < per_side; ++i)
      points.push_back(
          lerp_points(corners[side], corners[(side + 1) % kSideCount], 1.0 * i / per_side));
  }
  return points;
}

std::vector<std::optional<Point>> match_contour(const Polygon& anchor, const Polygon& contour,
                                                ContourMatching matching) {
  std::vector<std::optional<Point>> targets(anchor.size());
  if (contour.empty()) return targets;
  if (matching == ContourMatching::corner_projection) return project_sides(anchor, contour);
  std::ranges::transform(anchor, targets.begin(), [&](Point p) {
    return matching == ContourMatching::nearest_point ? contour[find_nearest_vertex(p, contour)]
                                                      : project_onto_polygon(contour, p);
  });
  return targets;
}

Tensor assemble_polygons(const Tensor& points, ContourMatching matching) {
  if (matching != ContourMatching::corner_projection) return points;
  const Index point_count = points.size(1);
  const Index per_side = point_count / Index{kSideCount};
  const Tensor indices = arange(point_count);
  const Tensor sides = floor_divide(indices, per_side);
  const Tensor is_corner = eq(remainder(indices, per_side), 0);
  const Tensor is_horizontal = eq(remainder(sides, 2), 0);
  const Tensor anchor =
      to_tensor(make_border_points({0, 0, 1, 1}, static_cast<int>(point_count)), points.dtype());
  const Tensor x = where(is_horizontal & ~is_corner, select(anchor, 1, 0), select(points, 2, 0));
  const Tensor y = where(is_horizontal | is_corner, select(points, 2, 1), select(anchor, 1, 1));

  // Each point's coordinate along its side, and those of the side's two corners: [R, P].
  const auto get_tangential = [&](const Tensor& at) {
    return where(is_horizontal, index_select(x, 1, at), index_select(y, 1, at));
  };
  const Tensor position = get_tangential(indices);
  const Tensor start = get_tangential(sides * per_side);
  const Tensor end = get_tangential(remainder(sides + 1, kSideCount) * per_side);
  const Tensor is_valid =
      is_corner | ((minimum(start, end) <= position) & (position <= maximum(start, end)));

  // The index of the last valid point so far, as a running maximum in log2(per_side) steps.
  Tensor last_valid = indices * is_valid;
  for (Index shift = 1; shift < per_side; shift *= 2)
    last_valid = maximum(last_valid, index_select(last_valid, 1, maximum(indices - shift, 0)));
  return stack({gather(x, 1, last_valid), gather(y, 1, last_valid)}, 2);
}

}  // namespace falconet
