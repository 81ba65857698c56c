#include "falconet/models/pointset/offsets.h"

#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"

namespace falconet {

void OffsetTargets::add(Point anchor_point, const std::optional<Point>& ground_truth, Point unit) {
  const Point end = ground_truth.value_or(anchor_point);
  offsets_.insert(offsets_.end(),
                  {(end.x - anchor_point.x) / unit.x, (end.y - anchor_point.y) / unit.y});
  weights_.insert(weights_.end(), 2, ground_truth ? 1 : 0);
  valid_count_ += ground_truth ? 1 : 0;
}

Tensor OffsetTargets::compute_loss(const Tensor& offsets, const std::string& name,
                                   NamedTensors& targets) const {
  const Tensor gt_offsets = targets[name + "_offsets"] =
      Tensor::of(offsets.shape(), offsets_, offsets.dtype());
  const Tensor weights = targets[name + "_weights"] =
      Tensor::of(offsets.shape(), weights_, offsets.dtype());
  return sum(weights * l1_loss(offsets, gt_offsets));
}

Tensor to_box_points(const Tensor& boxes, const Tensor& fractions) {
  return unsqueeze(get_top_left(boxes), 1) +
         fractions.to(boxes.dtype()) * unsqueeze(get_box_sizes(boxes), 1);
}

}  // namespace falconet
