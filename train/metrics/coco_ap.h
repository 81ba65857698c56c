// COCO's average precision (AP) and average recall (AR), as pycocotools' COCOeval computes them.
//
// COCO's AP is already a mean over classes, so it is what other tools call mAP (mean average
// precision): `ap` is mAP50-95 (mAP@[.5:.95]), and `ap50` is mAP50 (mAP@.5).
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "falconet/data/datasets/dataset.h"
#include "falconet/data/predictions/prediction.h"

namespace falconet {

/// The overlap measure, COCOeval's iouType. Keypoints use object keypoint similarity (OKS).
enum class IouKind { box, mask, keypoints };

struct ClassScores {
  std::string name;
  double ap = 0;
  double ap50 = 0;
  std::vector<double> precision50;  ///< Precision at IoU 0.5, for recalls 0, 0.01, ... 1.
};

/// Each metric is from 0 to 1, and is a mean over the classes that have ground truth; it is empty
/// if no class has any. Metrics without the suffix 50 or 75 are also a mean over the IoU thresholds
/// 0.5, 0.55, ... 0.95.
struct CocoScores {
  std::optional<double> ap, ap50, ap75;                 ///< mAP50-95, mAP50 and mAP75.
  std::optional<double> ap_small, ap_medium, ap_large;  ///< Split at areas of 32^2 and 96^2 pixels.
  std::optional<double> ar1, ar10, ar100;  ///< At most 1, 10 or 100 detections per image and class.
  std::optional<double> ar_small, ar_medium, ar_large;
  std::optional<double> ar20, ar50, ar75;  ///< Keypoints only: at most 20 detections.
  std::vector<ClassScores> per_class;
  IouKind kind = IouKind::box;
  /// The limit on detections per image and class, which replaces the 100 of `ar100` and the 20 of
  /// `ar20`. Set only if an image has more objects than COCO's limit.
  std::optional<int> max_detections;
};

struct CocoMetric {
  std::string_view name;
  std::optional<double> CocoScores::* value;
};

/// The 12 metrics for boxes and masks, or the 10 for keypoints, in the order of COCOeval.stats.
std::span<const CocoMetric> get_metrics(IouKind kind);

/// `predictions` has one list per image of `ground_truth`, with labels that index its categories.
/// OKS uses the sigmas of those categories.
CocoScores coco_scores(const Dataset& ground_truth,
                       const std::vector<std::vector<Prediction>>& predictions, IouKind kind);

}  // namespace falconet
