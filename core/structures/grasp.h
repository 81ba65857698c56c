// Oriented grasp rectangles: the pose of a parallel-jaw gripper in the image plane.
#pragma once

#include <array>
#include <vector>

#include "falconet/core/base/index.h"
#include "falconet/core/structures/geometry.h"

namespace falconet {

struct Grasp {
  double x = 0;  ///< The center is (x, y).
  double y = 0;
  double w = 0;      ///< The opening: the distance between the jaws.
  double h = 0;      ///< The width of a jaw.
  double angle = 0;  ///< The opening axis, in degrees clockwise on screen, in [0, 180).

  Point centre() const { return {x, y}; }

  bool operator==(const Grasp&) const = default;
};

/// Wraps `degrees` to [0, 180): a rotation by 180 degrees only swaps the jaws.
double wrap_angle(double degrees);

/// The absolute difference between two grasp angles, in [0, 90] degrees.
double compute_angle_difference(double a, double b);
inline double compute_angle_difference(const Grasp& a, const Grasp& b) {
  return compute_angle_difference(a.angle, b.angle);
}

/// True if `grasp` has a positive area and its fields are finite, even when squared.
bool is_valid(const Grasp& grasp);

/// The corners, clockwise on screen. Edges 0-1 and 2-3 span the opening; 1-2 and 3-0 are the jaws.
std::array<Point, 4> get_corners(const Grasp& grasp);

/// The axis-aligned bounding box of the corners.
Box get_bounding_box(const Grasp& grasp);

/// The exact rotated IoU of two grasp rectangles; 0 unless both are valid.
double iou(const Grasp& a, const Grasp& b);

struct ScoredGrasp {
  Grasp grasp;
  double score = 0;
};

}  // namespace falconet
