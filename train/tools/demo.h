// A training run of about a minute on synthetic data, which needs no download.
#pragma once

#include "falconet/train/engine/plan.h"

namespace falconet {

/// Generates `image_count` square images with the annotations of `task`.
Dataset generate_data(Task task, int image_count, int image_size, std::uint64_t seed);

/// The training and validation splits of the demo.
Splits generate_demo_splits(Task task);

struct Demo {
  /// `overrides` must contain `model`, and take precedence over the demo's defaults.
  explicit Demo(const SettingLayers& overrides);

  /// The test images that the demo visualizes.
  std::vector<ImageRecord> get_preview_images() const;

  Plan plan;
  Splits data;
  Dataset test_set;  ///< Used neither for training nor for selecting the best weights.
};

}  // namespace falconet
