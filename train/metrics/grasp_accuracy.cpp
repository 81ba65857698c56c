#include "falconet/train/metrics/grasp_accuracy.h"

#include <algorithm>

#include "falconet/train/evaluation/grasp_evaluator.h"

namespace falconet {

bool is_correct_grasp(const Grasp& grasp, const std::vector<Grasp>& ground_truth) {
  constexpr double kMaxAngle = 30;
  constexpr double kMinIou = 0.25;
  return std::ranges::any_of(ground_truth, [&](const Grasp& target) {
    return compute_angle_difference(grasp, target) <= kMaxAngle && iou(grasp, target) > kMinIou;
  });
}

double grasp_accuracy(const Dataset& ground_truth,
                      const std::vector<std::vector<Prediction>>& predictions) {
  require(predictions.size() == ground_truth.images.size(),
          "grasp_accuracy: {} lists of predictions for {} images", predictions.size(),
          ground_truth.images.size());
  GraspEvaluator evaluator(ground_truth);
  for (Index i = 0; i < std::ssize(predictions); ++i) evaluator.process_image(i, predictions[i]);
  return evaluator.compute_metrics().headline();
}

}  // namespace falconet
