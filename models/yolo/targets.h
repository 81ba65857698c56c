// YOLO's label assignment: the ground-truth object, or background, that is each prior's target. A
// prior is one of the boxes that a grid cell predicts.
#pragma once

#include "falconet/core/structures/batch.h"
#include "falconet/layers/detection/slot_grid.h"

namespace falconet {

struct YoloTargetOptions {
  /// An object is assigned to the finest level whose limit is at least sqrt(w h), otherwise to the
  /// coarsest level.
  std::vector<double> scale_limits{30, 90};
  /// An object whose size is within this factor of a limit is assigned to both adjacent levels.
  double scale_overlap = 1;
  /// Center sampling: an unassigned cell inside a box is also positive within this many cells of
  /// the box's center.
  double center_radius = 0;
  /// A negative prior is ignored if its predicted box has at least this IoU with a ground-truth
  /// box.
  double ignore_iou = 0.5;
};

struct YoloTargets {
  struct Positive {
    Index prior_index;
    int object;  ///< The index of the ground-truth object.
  };

  std::vector<Positive> positives;  ///< In ascending order of prior index.
  /// Per prior, the weight of the objectness loss: the object's weight for a positive, 1 for
  /// background, and 0 for an ignored prior.
  std::vector<double> weights;
};

/// `pred_boxes` has one box per prior.
YoloTargets assign_yolo_targets(const SlotGrid& grid, std::span<const Object> ground_truth,
                                std::span<const Box> pred_boxes, const YoloTargetOptions& options);

/// The box loss weight, 2 - box area / input area, which weights small boxes up to twice as much.
double compute_box_loss_weight(const Box& box, ImageSize input);

}  // namespace falconet
