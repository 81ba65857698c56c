// Test-time augmentation (TTA): inference on flipped and rescaled views of an image.
#pragma once

#include "falconet/train/inference/detector.h"

namespace falconet {

struct TtaOptions {
  bool flip = false;              ///< Adds a horizontally flipped view at each scale.
  std::vector<double> scales{1};  ///< Multipliers of the model's input size.

  /// Requires a scale, which validate() checks.
  double get_max_scale() const { return std::ranges::max(scales); }

  bool operator==(const TtaOptions&) const = default;
};

/// Throws SettingError if a scale is out of range, or if `detector` does not support flipping.
void validate(const TtaOptions& options, const Detector& detector);

/// Runs `detector` on each view of `scene`, and combines the detections with merge_views().
std::vector<Prediction> predict(const Detector& detector, const Scene& scene,
                                const TtaOptions& options);

}  // namespace falconet
