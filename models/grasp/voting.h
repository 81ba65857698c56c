// A single prior's confidence is noisy, and often peaks at an object's tip. A grasp on which many
// priors agree, in the image and in its flips, is more often correct.
#pragma once

#include <span>

#include "falconet/core/structures/batch.h"

namespace falconet {

/// A flip of the network input. It is its own inverse.
struct Flip {
  bool horizontal = false;
  bool vertical = false;

  /// pixels: [N, H, W, 3 x streams]
  Tensor apply_to_pixels(const Tensor& pixels, std::span<const Stream> streams) const;
  /// grasps: [R, 5]; input_size: [2], the width and the height with padding.
  Tensor apply_to_grasps(const Tensor& grasps, const Tensor& input_size) const;
};

/// Wraps each angle into [0, 180).
Tensor wrap_angles(const Tensor& degrees);

/// New scores [R] for `grasps` [R, 5], from the votes of all of them:
///
///   votes = sum of score^3 exp(-(distance / radius)^2 / 2) max(1 - angle difference / 45, 0)
///
/// They are proportional to the votes, and scaled so that the maximum score is unchanged.
Tensor rescore_by_votes(const Tensor& grasps, const Tensor& scores, double radius);

}  // namespace falconet
