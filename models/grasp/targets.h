// Label assignment for grasps: each prior's regression target and confidence target.
#pragma once

#include <vector>

#include "falconet/models/grasp/grid.h"

namespace falconet {

enum class GraspHead {
  direct,   ///< As in the paper: match the prior whose predicted angle is nearest.
  anchors,  ///< Oriented anchors: match the priors whose anchor angles are near.
};

enum class ConfidenceTarget {
  blend,  ///< (2 S_theta + IoU) / 3, with S_theta = 1 - angle difference / 90 degrees.
  iou,
  one,
  /// The rectangle metric with soft thresholds, of every prior against every ground-truth grasp.
  /// The other kinds are 0 for an unmatched prior.
  success,
};

struct GraspTargetOptions {
  GraspHead head = GraspHead::direct;
  ConfidenceTarget confidence = ConfidenceTarget::blend;
  /// The maximum offset of a predicted center from its cell's center, in cells. At 0.5, centers
  /// stay inside the cell; at 1, a ground-truth grasp is a target of the four surrounding cells.
  double center_radius = 0.5;
};

struct GraspTarget {
  Index prior_index;
  GraspDeltas deltas;
};

struct GraspTargets {
  std::vector<GraspTarget> rectangles;  ///< The regression targets of the matched priors.
  std::vector<double> confidences;      ///< The confidence target of every prior.
};

double compute_confidence_target(const Grasp& predicted, const Grasp& gt_grasp,
                                 ConfidenceTarget kind);

/// The targets of one image. A prior is matched to at most one ground-truth grasp, and the order of
/// `ground_truth` does not matter. pred_deltas: the current predictions, [priors, 5].
GraspTargets assign_grasp_targets(const GraspGrid& grid, std::vector<Grasp> ground_truth,
                                  std::span<const double> pred_deltas,
                                  const GraspTargetOptions& options);

}  // namespace falconet
