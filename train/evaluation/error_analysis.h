// Error analysis of an evaluation: the score threshold with the best F1, the confusion matrix, and
// the true positives, false positives and false negatives of each image.
#pragma once

#include <map>
#include <vector>

#include "falconet/train/evaluation/scores.h"

namespace falconet {

class Evaluator;

struct DetectionCounts {
  Index true_positives = 0;
  Index false_positives = 0;
  Index ground_truth = 0;

  Index false_negatives() const { return ground_truth - true_positives; }
  double precision() const {
    return divide_or_zero(true_positives, true_positives + false_positives);
  }
  double recall() const { return divide_or_zero(true_positives, ground_truth); }
  /// The harmonic mean of precision and recall.
  double f1() const {
    return divide_or_zero(2 * true_positives, true_positives + false_positives + ground_truth);
  }

 private:
  static double divide_or_zero(Index numerator, Index denominator) {
    return denominator > 0 ? static_cast<double>(numerator) / static_cast<double>(denominator) : 0;
  }
};

/// The counts over the predictions whose score is at least `threshold`.
struct OperatingPoint {
  double threshold = 0;
  DetectionCounts counts;
};

/// Counts by (ground-truth label, predicted label). Either label may be kBackgroundLabel.
using ConfusionMatrix = std::map<std::pair<int, int>, Index>;
constexpr int kBackgroundLabel = -1;

/// Evaluator::get_matches() defines the true positives.
struct ErrorAnalysis {
  std::vector<OperatingPoint> operating_points;  ///< One per distinct score, in descending order.
  /// Midway between the operating point with the best F1 and the next one. The fields below are
  /// counted at this score threshold.
  double threshold = 0;
  DetectionCounts total_counts;
  std::vector<DetectionCounts> image_counts;
  ConfusionMatrix confusion_matrix;
  std::vector<double> top_scores;  ///< Per image; 0 if it has no prediction.
};

/// Covers the images that `evaluator` has processed. If there is no true positive, F1 has no
/// maximum and the threshold is `default_threshold`.
ErrorAnalysis analyze_errors(const Evaluator& evaluator, double default_threshold);

/// At most about 200 operating points for plotting, including the first and the last.
std::vector<OperatingPoint> subsample_operating_points(const std::vector<OperatingPoint>& points);

}  // namespace falconet
