// Batch inference on image files, which writes predictions.json and visualizations.
#pragma once

#include <functional>

#include "falconet/train/inference/find_images.h"
#include "falconet/train/inference/tta.h"

namespace falconet {

struct PredictOptions {
  /// The score threshold. The default is Detector::shown_score(), lowered for an image if the
  /// task always keeps its top prediction; see PredictionHandler::keeps_top_prediction().
  std::optional<double> min_score;
  bool pictures = true;          ///< Write a visualization of each image.
  std::optional<Camera> camera;  ///< If set, each prediction gets a 3D gripper pose.
  TtaOptions views;              ///< Test-time augmentation.
  /// Optional: called on the caller's thread with the number of finished images, and the total.
  std::function<void(Index, Index)> on_progress;
  /// Optional: called on any thread before each image. True skips the remaining images.
  std::function<bool()> should_stop;
};

struct PredictReport {
  Index images = 0;               ///< The number of images processed.
  Index predictions = 0;          ///< The number of rows in predictions.json.
  std::vector<Problem> problems;  ///< Unreadable images, and visualizations that were not written.
  /// Images with as many predictions as find_detection_limit() allows, which may have more objects.
  std::vector<Path> images_at_limit;
  bool is_interrupted = false;  ///< True if PredictOptions::should_stop left images unprocessed.
};

/// The visualization of `a/b.png` is `output_directory/a/b.pred.jpg`. Throws if no image is
/// readable, or if predictions.json cannot be extended; it then holds the earlier images' results.
PredictReport predict_files(const Detector& detector, const std::vector<ImageRecord>& records,
                            const Path& output_directory, const PredictOptions& options = {});

}  // namespace falconet
