// The task-specific part of evaluation, after Detectron2's DatasetEvaluator. Evaluation, error
// analysis and the report call this interface and do not branch on the task. To add a task,
// implement it, add a row to the table in evaluator.cpp, and add a field for its metrics to Scores.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "falconet/train/evaluation/error_analysis.h"
#include "falconet/train/evaluation/scores.h"

namespace falconet {

struct PredictionMatch {
  double score = 0;
  bool is_true_positive = false;  ///< If false, the prediction is a false positive.
};

/// The result of matching predictions to ground truth. Ignored ones of either kind are omitted.
struct Matches {
  std::vector<PredictionMatch> predictions;
  Index ground_truth_count = 0;
};

struct PrecisionRecallCurve {
  std::string class_name;  ///< Curves of one class share a chart.
  std::string legend;
  std::vector<Point> points;  ///< x is recall and y is precision.
};

/// Task-specific sentences of the report.
struct ReportText {
  std::string match_criterion;  ///< Defines a true positive.
  std::string precision_recall_note;
  std::string confusion_matrix_note;
};

/// What the report draws on one thumbnail, in the thumbnail's coordinates.
struct Overlay {
  Sample ground_truth;
  std::vector<Prediction> predictions;
};

/// Accumulates the results of one evaluation. It retains a few numbers per prediction and no masks,
/// so a caller can discard each image's predictions after process_image(). An image that is never
/// processed is excluded from every result. A `scores` argument is the result of compute_metrics().
class Evaluator {
 public:
  /// `ground_truth` must outlive this object.
  explicit Evaluator(const Dataset& ground_truth) : ground_truth_(&ground_truth) {}
  virtual ~Evaluator() = default;

  const Dataset& ground_truth() const { return *ground_truth_; }

  /// Matches the predictions for one image of the ground truth. Thread-safe for distinct images.
  virtual void process_image(Index image_index, const std::vector<Prediction>& predictions) = 0;
  virtual Scores compute_metrics() const = 0;

  // Error analysis of one image.

  /// The image's predictions, classified by the criterion of the primary metric.
  virtual Matches get_matches(Index image_index) const = 0;
  /// Adds the image's ground truth, and its predictions with a score of at least `threshold`.
  virtual void update_confusion_matrix(ConfusionMatrix& matrix, Index image_index,
                                       double threshold) const = 0;

  // The report.

  virtual ReportText get_report_text() const = 0;
  virtual std::vector<PrecisionRecallCurve> get_precision_recall_curves(
      const Scores& scores, const ErrorAnalysis& analysis) const = 0;
  /// The result for one image, as the caption of its thumbnails.
  virtual std::string format_caption(const DetectionCounts& counts) const = 0;
  /// The part of the image that its thumbnails show. Empty for the entire image.
  virtual std::optional<Box> get_thumbnail_crop(
      const ImageRecord& /*record*/, const std::vector<Prediction>& /*predictions*/) const {
    return std::nullopt;
  }
  /// `transform` is the uniform scale and translation from the image to the thumbnail.
  virtual Overlay make_overlay(const ImageRecord& record,
                               const std::vector<Prediction>& predictions, const Scores& scores,
                               const AffineTransform& transform,
                               ImageSize thumbnail_size) const = 0;

 private:
  const Dataset* ground_truth_;
};

/// One list per image.
using PredictionLists = std::span<const std::vector<Prediction>>;

/// Selects the evaluator by the annotations that `ground_truth` has. It evaluates `model_task`, and
/// any other output that occurs in `known_predictions`, but processes no image.
std::unique_ptr<Evaluator> make_evaluator(const Dataset& ground_truth, Task model_task,
                                          PredictionLists known_predictions = {});

/// An evaluator that has processed `predictions`, which has one list per image of `ground_truth`.
std::unique_ptr<Evaluator> match_predictions(const Dataset& ground_truth,
                                             PredictionLists predictions, Task model_task);

}  // namespace falconet
