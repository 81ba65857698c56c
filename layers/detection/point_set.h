// A point-set anchor for masks (Wei et al. 2020, sec. 3.1): points on the border of a box, each of
// which is regressed to the object's contour.
#pragma once

#include <optional>

#include "falconet/core/structures/geometry.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// `count` points, a multiple of 4, clockwise from the top-left corner. Each side has a quarter of
/// them, evenly spaced, starting with its corner.
Polygon make_border_points(const Box& box, int count);

enum class ContourMatching {
  nearest_point,  ///< The contour's vertex that is nearest by L1 distance.
  nearest_line,   ///< The nearest point on any of its segments.
  /// The corners take their nearest vertices, which split the contour into a part for each side.
  /// Each other point is projected, perpendicular to its side, onto that part.
  corner_projection,
};

/// The target of each of make_border_points() on a clockwise contour, or nothing if it has none.
std::vector<std::optional<Point>> match_contour(const Polygon& anchor, const Polygon& contour,
                                                ContourMatching matching);

/// The polygons of regressed `points` [R, P, 2], which are fractions of their anchor's width and
/// height. With corner_projection, a side point stays on its projection line, and one that lies
/// beyond its side's corners had no target, and so is replaced by the previous vertex.
Tensor assemble_polygons(const Tensor& points, ContourMatching matching);

}  // namespace falconet
