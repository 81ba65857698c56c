// Point-set regression: each point of an anchor moves by an offset, in units of the anchor's size.
#pragma once

#include <optional>

#include "falconet/core/structures/geometry.h"
#include "falconet/core/tensor/safetensors.h"

namespace falconet {

/// The regression targets of a list of points.
class OffsetTargets {
 public:
  /// Appends (ground_truth - anchor_point) / unit. A point without ground truth has weight 0.
  void add(Point anchor_point, const std::optional<Point>& ground_truth, Point unit);

  /// The summed L1 loss of `offsets` [..., 2]. Adds the target tensors to `targets`, as
  /// NAME_offsets and NAME_weights.
  Tensor compute_loss(const Tensor& offsets, const std::string& name, NamedTensors& targets) const;

  /// The number of points that have ground truth.
  Index valid_count() const { return valid_count_; }

 private:
  std::vector<double> offsets_, weights_;  ///< Two values per point.
  Index valid_count_ = 0;
};

/// Points that are given as fractions of each box's width and height, in pixels.
/// boxes: [R, 4], fractions: [R, P, 2] or [P, 2] -> [R, P, 2]
Tensor to_box_points(const Tensor& boxes, const Tensor& fractions);

}  // namespace falconet
