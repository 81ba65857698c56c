// Builds annotations from the shapes that annotation tools export.
#pragma once

#include <span>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// Converts x1, y1, x2, y2, ... to vertices. An unpaired last value is ignored.
Polygon make_polygon(std::span<const double> coordinates);

/// Approximates an ellipse by a polygon. `angle` is in radians, clockwise on screen.
Polygon make_ellipse(Point center, double radius_x, double radius_y, double angle = 0);

/// Rotates `points` about `center` by `angle` radians, clockwise on screen.
Polygon rotate_points(Polygon points, Point center, double angle);

// Each of these four sets the annotation's box and area, and leaves its label at 0.
Annotation from_box(const Box& box);
Annotation from_polygons(std::vector<Polygon> polygons);
Annotation from_mask(Rle mask);
/// The bounding box of `box` after a rotation about its center by `degrees`, clockwise on screen.
Annotation from_rotated_box(const Box& box, double degrees);

}  // namespace falconet
