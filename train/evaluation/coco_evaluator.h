// Evaluation of boxes, masks and keypoints by COCO AP (mAP).
#pragma once

#include "falconet/train/evaluation/evaluator.h"
#include "falconet/train/metrics/coco_matching.h"

namespace falconet {

class CocoEvaluator final : public Evaluator {
 public:
  /// `kinds` starts with IouKind::box, and ends with the kind of the primary metric.
  CocoEvaluator(const Dataset& ground_truth, const std::vector<IouKind>& kinds);

  void process_image(Index image_index, const std::vector<Prediction>& predictions) override;
  Scores compute_metrics() const override;

  /// The matches of the primary metric's AP50.
  Matches get_matches(Index image_index) const override;
  /// Matches boxes at IoU 0.5, first within each class and then across classes.
  void update_confusion_matrix(ConfusionMatrix& matrix, Index image_index,
                               double threshold) const override;

  ReportText get_report_text() const override;
  std::vector<PrecisionRecallCurve> get_precision_recall_curves(
      const Scores& scores, const ErrorAnalysis& analysis) const override;
  std::string format_caption(const DetectionCounts& counts) const override;
  Overlay make_overlay(const ImageRecord& record, const std::vector<Prediction>& predictions,
                       const Scores& scores, const AffineTransform& transform,
                       ImageSize thumbnail_size) const override;

 private:
  struct ScoredBox {
    int label;
    double score;
    Box box;
  };

  std::vector<coco::DatasetMatcher> matchers_;  ///< One per IouKind.
  /// The predictions of each processed image, for the confusion matrix.
  std::vector<std::optional<std::vector<ScoredBox>>> boxes_;
};

/// Always evaluates boxes. Evaluates masks and keypoints if `ground_truth` has them, and they are
/// `model_task` or one of `known_predictions` has them.
std::unique_ptr<Evaluator> make_coco_evaluator(const Dataset& ground_truth, Task model_task,
                                               PredictionLists known_predictions);

}  // namespace falconet
