// Evaluation of grasps by the rectangle metric.
#pragma once

#include "falconet/train/evaluation/evaluator.h"

namespace falconet {

/// Each annotated image counts as one ground-truth instance, and its highest-scoring grasp as its
/// only prediction.
class GraspEvaluator final : public Evaluator {
 public:
  explicit GraspEvaluator(const Dataset& ground_truth)
      : Evaluator(ground_truth), matches_(ground_truth.images.size()) {}

  void process_image(Index image_index, const std::vector<Prediction>& predictions) override;
  Scores compute_metrics() const override;

  Matches get_matches(Index image_index) const override { return matches_[image_index]; }
  void update_confusion_matrix(ConfusionMatrix& matrix, Index image_index,
                               double threshold) const override;

  ReportText get_report_text() const override;
  std::vector<PrecisionRecallCurve> get_precision_recall_curves(
      const Scores& scores, const ErrorAnalysis& analysis) const override;
  std::string format_caption(const DetectionCounts& counts) const override;
  /// A square around the ground truth and the best grasp, which are small relative to the image.
  std::optional<Box> get_thumbnail_crop(const ImageRecord& record,
                                        const std::vector<Prediction>& predictions) const override;
  Overlay make_overlay(const ImageRecord& record, const std::vector<Prediction>& predictions,
                       const Scores& scores, const AffineTransform& transform,
                       ImageSize thumbnail_size) const override;

 private:
  std::vector<Matches> matches_;  ///< Per image.
};

std::unique_ptr<Evaluator> make_grasp_evaluator(const Dataset& ground_truth, Task model_task,
                                                PredictionLists known_predictions);

}  // namespace falconet
