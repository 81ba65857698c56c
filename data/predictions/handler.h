// The task-specific operations on predictions. Inference, test-time augmentation, result files and
// drawing call this interface and do not branch on the task. To add a task, implement it and add a
// row to the table in handler.cpp. Metrics are behind train/evaluation/evaluator.h.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <vector>

#include "falconet/data/datasets/dataset.h"
#include "falconet/data/predictions/prediction.h"

namespace falconet {

class JsonValue;

class PredictionHandler {
 public:
  virtual ~PredictionHandler() = default;

  /// True if the argument has the fields of this handler's task.
  virtual bool accepts(const Detection& detection) const = 0;
  virtual bool accepts(const Prediction& prediction) const = 0;

  // Conversion to the coordinates of the original image.

  /// False if `detection` has a non-finite value or no area.
  virtual bool is_valid(const Detection& detection) const = 0;
  /// `transform` must be axis-aligned: a scale, a translation and flips.
  virtual void apply_transform(Detection& detection, const AffineTransform& transform) const = 0;
  /// Clips and rasterizes a detection in image coordinates. Empty if it is outside the image.
  virtual std::optional<Prediction> make_prediction(const Detection& detection,
                                                    ImageSize image_size) const = 0;

  // Test-time augmentation.

  /// The overlap, from 0 to 1, of two detections of `category`.
  virtual double compute_similarity(const Detection& a, const Detection& b,
                                    const Category& category) const = 0;
  /// Linear interpolation of the geometry: mean += weight * (other - mean).
  virtual void interpolate(Detection& mean, const Detection& other, double weight) const = 0;
  /// Throws SettingError if swap_left_right() cannot correct the output of a model for `task`.
  virtual void validate_flip(Task /*task*/, const std::vector<Category>& /*categories*/) const {}
  /// Exchanges the parts that are labeled left and right, for detections from a flipped image.
  virtual void swap_left_right(std::vector<Detection>& /*detections*/,
                               const std::vector<Category>& /*categories*/) const {}

  // Output of `falconet predict`.

  /// True if the task's datasets keep depth maps and masks beside the images; see io/sidecars.h.
  virtual bool has_sidecars() const { return false; }
  /// True if an image's highest-scoring prediction is kept even below the model's threshold.
  virtual bool keeps_top_prediction() const { return false; }
  /// `model_threshold`, lowered to the highest score in `predictions` if keeps_top_prediction().
  double get_score_threshold(const std::vector<Prediction>& predictions,
                             double model_threshold) const;
  /// True if add_3d_poses() is implemented.
  virtual bool has_3d_poses() const { return false; }
  /// Sets Prediction::pose, and removes the predictions that have no feasible pose.
  virtual void add_3d_poses(std::vector<Prediction>& /*predictions*/, const DepthMap& /*depth*/,
                            const Camera& /*camera*/) const {}

  // Rows of a result file.

  /// The row's keys other than file_name and score.
  virtual nlohmann::json make_row(const Prediction& prediction, const Category& category) const = 0;
  /// Empty if the row's class is not in `categories`. `area_from_mask` sets Prediction::area.
  virtual std::optional<Prediction> parse_row(const JsonValue& row, const ImageRecord& record,
                                              const std::vector<Category>& categories,
                                              bool area_from_mask) const = 0;

  // Drawing.

  virtual void draw_predictions(Image& image, const std::vector<Prediction>& predictions,
                                const std::vector<Category>& categories) const = 0;
  /// Draws the annotations in `sample` that belong to this handler's task.
  virtual void draw_ground_truth(Image& image, const Sample& sample,
                                 const std::vector<Category>& categories) const = 0;
};

struct PredictionHandlerEntry {
  Task task;
  const PredictionHandler* handler;
};

/// The table of handlers. The first entry is the default; the last matching entry takes priority.
std::span<const PredictionHandlerEntry> get_prediction_handlers();

const PredictionHandler& get_prediction_handler(Task task);
const PredictionHandler& get_prediction_handler(const Dataset& dataset);
const PredictionHandler& get_prediction_handler(const Detection& detection);
const PredictionHandler& get_prediction_handler(const Prediction& prediction);

}  // namespace falconet
