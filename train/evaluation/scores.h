// The metrics of one evaluation, and their text and JSON forms.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "falconet/train/metrics/coco_ap.h"

namespace falconet {

/// A field is set if both the ground truth and the model have its task.
struct Scores {
  std::optional<CocoScores> bbox, segm, keypoints;  ///< COCO AP (mAP) and AR.
  std::optional<double> grasp;                      ///< Accuracy by the rectangle metric.

  /// The primary metric, which selects the best checkpoint: the first available of grasp accuracy,
  /// keypoint AP, mask AP and box AP.
  double headline() const;
  /// One line, such as "box AP 0.512 (AP50 0.901)".
  std::string summary() const;
  std::string json() const;
};

/// The (name, value) pairs of Scores::summary(), such as ("box AP50", 0.901), for plotting.
std::vector<std::pair<std::string, double>> list_summary_metrics(const Scores& scores);

/// All metrics, including those per class, as `falconet eval` prints them.
std::string format_score_tables(const Scores& scores);

/// The inverse of Scores::json(), which omits ClassScores::precision50. Ignores unknown keys, and
/// throws on malformed input.
Scores parse_scores(std::string_view json);

}  // namespace falconet
