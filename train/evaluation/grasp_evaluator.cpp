#include "falconet/train/evaluation/grasp_evaluator.h"

#include "falconet/data/predictions/grasp_predictions.h"
#include "falconet/data/transforms/labels/grasp_transform.h"
#include "falconet/train/metrics/grasp_accuracy.h"

namespace falconet {

std::unique_ptr<Evaluator> make_grasp_evaluator(const Dataset& ground_truth, Task /*model_task*/,
                                                PredictionLists /*known_predictions*/) {
  return std::make_unique<GraspEvaluator>(ground_truth);
}

void GraspEvaluator::process_image(Index image_index, const std::vector<Prediction>& predictions) {
  const std::vector<Grasp>& targets = ground_truth().images[image_index].grasps;
  if (targets.empty()) return;
  Matches& matches = matches_[image_index] = {.ground_truth_count = 1};
  if (const Prediction* best = find_best_grasp(predictions)) {
    matches.predictions.push_back({best->score, is_correct_grasp(*best->grasp, targets)});
  }
}

Scores GraspEvaluator::compute_metrics() const {
  DetectionCounts counts;
  for (const auto& [predictions, ground_truth_count] : matches_) {
    counts.ground_truth += ground_truth_count;
    counts.true_positives +=
        std::ranges::count(predictions, true, &PredictionMatch::is_true_positive);
  }
  return {.grasp = counts.recall()};
}

void GraspEvaluator::update_confusion_matrix(ConfusionMatrix& matrix, Index image_index,
                                             double threshold) const {
  constexpr int kGraspLabel = 0;
  const auto& [predictions, ground_truth_count] = matches_[image_index];
  if (ground_truth_count == 0) return;
  const bool is_positive = !predictions.empty() && predictions.front().score >= threshold;
  if (is_positive && predictions.front().is_true_positive) {
    ++matrix[{kGraspLabel, kGraspLabel}];
    return;
  }
  ++matrix[{kGraspLabel, kBackgroundLabel}];
  if (is_positive) ++matrix[{kBackgroundLabel, kGraspLabel}];
}

ReportText GraspEvaluator::get_report_text() const {
  return {.match_criterion =
              "An image's highest-scoring grasp is a true positive if it is within 30 degrees of a "
              "ground-truth grasp and has an IoU above 0.25 with it.",
          .precision_recall_note =
              "Precision of the images' highest-scoring grasps, as the score threshold decreases.",
          .confusion_matrix_note =
              "An incorrect grasp counts as both a false positive and a false negative."};
}

std::vector<PrecisionRecallCurve> GraspEvaluator::get_precision_recall_curves(
    const Scores& scores, const ErrorAnalysis& analysis) const {
  PrecisionRecallCurve curve{"grasp", fmt::format("accuracy {:.3f}", scores.headline())};
  for (const OperatingPoint& point : subsample_operating_points(analysis.operating_points)) {
    curve.points.push_back({point.counts.recall(), point.counts.precision()});
  }
  return {curve};
}

std::string GraspEvaluator::format_caption(const DetectionCounts& counts) const {
  if (counts.true_positives > 0) return "the best grasp is a true positive";
  return counts.false_positives > 0 ? "the best grasp is a false positive"
                                    : "no grasp is predicted (false negative)";
}

std::optional<Box> GraspEvaluator::get_thumbnail_crop(
    const ImageRecord& record, const std::vector<Prediction>& predictions) const {
  constexpr double kMinRadius = 32;  // Pixels.
  if (record.grasps.empty()) return std::nullopt;
  std::vector<Point> vertices;
  for (const Grasp& grasp : record.grasps) vertices.append_range(get_corners(grasp));
  if (const Prediction* best = find_best_grasp(predictions)) {
    vertices.append_range(get_corners(*best->grasp));
  }
  const Box extent = get_bounding_box(vertices);
  const auto [x, y] = extent.centre();
  const double radius = std::max({extent.width(), extent.height(), kMinRadius});
  return Box{x - radius, y - radius, x + radius, y + radius};
}

Overlay GraspEvaluator::make_overlay(const ImageRecord& record,
                                     const std::vector<Prediction>& predictions,
                                     const Scores& /*scores*/, const AffineTransform& transform,
                                     ImageSize /*thumbnail_size*/) const {
  Overlay overlay;
  for (const Grasp& grasp : record.grasps)
    overlay.ground_truth.grasps.push_back(transform_grasp(grasp, transform));
  for (const Prediction& prediction : predictions) {
    if (!prediction.grasp) continue;
    overlay.predictions.push_back(
        {.score = prediction.score, .grasp = transform_grasp(*prediction.grasp, transform)});
  }
  return overlay;
}

}  // namespace falconet
