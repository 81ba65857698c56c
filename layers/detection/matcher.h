// The matcher: assigns each anchor or proposal to a ground-truth object or to the background.
#pragma once

#include <span>
#include <vector>

#include "falconet/core/structures/batch.h"

namespace falconet {

struct Match {
  enum class Kind { negative, ignored, positive };

  Kind kind = Kind::negative;
  int object = 0;  ///< For a positive, the index of the ground-truth object of highest IoU.
};

struct MatcherOptions {
  double positive_iou = 0.5;  ///< A box with IoU >= positive_iou is positive.
  /// A box with IoU < negative_iou is negative; a box between the two thresholds is ignored.
  double negative_iou = 0.5;
  /// Makes each ground-truth object's highest-IoU boxes positive, regardless of the thresholds.
  bool allow_low_quality_matches = false;
};

/// Returns one Match per box. A crowd region produces no positives, and a box that overlaps one is
/// ignored instead of negative.
std::vector<Match> match(std::span<const Box> boxes, std::span<const Object> ground_truth,
                         const MatcherOptions& options);

}  // namespace falconet
