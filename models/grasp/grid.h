// The grasp head's prior grid and box coder. Each cell of the feature map has a few priors, and
// each prior predicts one rectangle with a confidence: (S, x, y, w, h, theta).
#pragma once

#include <array>
#include <span>

#include "falconet/core/kernels/conv/shape.h"
#include "falconet/core/structures/grasp.h"

namespace falconet {

/// A rectangle encoded relative to a prior:
///
///   x, y    the center's offset from the cell's center, in cells
///   w, h    log(size / anchor size), where the anchor size is two cells
///   theta   the rotation from the anchor's angle, in units of angle_step()
using GraspDeltas = std::array<double, 5>;

struct GraspGrid {
  static constexpr double kMaxLogSize = 6;

  Size2d cells;
  Index priors_per_cell;
  double stride;

  Index prior_count() const { return cells.area() * priors_per_cell; }
  Index get_prior_index(Index row, Index column, Index index_in_cell) const {
    return (row * cells.x + column) * priors_per_cell + index_in_cell;
  }

  /// The angle between adjacent anchors of a cell, which divide 180 degrees evenly.
  double angle_step() const { return 180 / static_cast<double>(priors_per_cell); }

  /// The anchor of `prior`: the rectangle whose deltas are all zero.
  Grasp anchor(Index prior) const;

  /// Grasp angles have a period of 180 degrees, so a grasp has many encodings. Returns the one
  /// whose theta is nearest to `reference_theta`.
  GraspDeltas encode(Index prior, const Grasp& grasp, double reference_theta = 0) const;
  Grasp decode(Index prior, std::span<const double> deltas) const;
};

}  // namespace falconet
