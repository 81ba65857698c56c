// YOLO's box decoding and its three loss terms.
#pragma once

#include "falconet/layers/detection/slot_grid.h"
#include "falconet/models/model.h"
#include "falconet/models/yolo/targets.h"

namespace falconet {

/// The predictions for N images with P priors each.
struct YoloOutputs {
  /// head_outputs: [N, P, 4 + 1 + classes]
  YoloOutputs(SlotGrid grid, const Tensor& head_outputs);

  SlotGrid grid;
  Tensor log_distances;      ///< [N, P, 4]; see decode_yolo_boxes().
  Tensor objectness_logits;  ///< [N, P, 1]
  Tensor class_logits;       ///< [N, P, classes]
};

/// Anchor-free decoding: a box extends exp(log_distances) cells to the left, top, right and bottom
/// of its cell's center. log_distances: [..., R, 4] -> x1, y1, x2, y2 in input pixels.
Tensor decode_yolo_boxes(const PriorLocations& priors, const Tensor& log_distances);

struct YoloLossOptions {
  enum class Confidence { one, iou };

  YoloTargetOptions targets;
  Confidence confidence = Confidence::one;  ///< The objectness target of a positive.
  double label_smoothing = 0.01;
  double box_loss_weight = 1;
};

/// With m the loss weight of a positive's object, summed over priors and averaged over images:
///
///   box         m (2 - w h / input area) (1 - GIoU)     on positives
///   confidence  m |target - p|^2 cross-entropy          on positives, and on negatives with m = 1
///   class       m cross-entropy with smoothed labels    on positives
Losses compute_yolo_loss(const YoloOutputs& outputs, const Batch& batch,
                         const YoloLossOptions& options, Sampling& sampling);

}  // namespace falconet
