// The augmentation settings. pipeline.cpp applies them.
#pragma once

#include <algorithm>
#include <cmath>

#include "falconet/core/base/settings.h"

namespace falconet {

struct Augmentation {
  double flip = 0.5;  ///< The probability of a horizontal flip.
  /// The scale factor is log-uniform in [min_scale, max_scale], relative to the resized image.
  double min_scale = 1;
  double max_scale = 1;
  double stretch = 0;        ///< The maximum change of the log aspect ratio.
  double shift = 0;          ///< The maximum translation, as a fraction of the canvas size.
  double color = 0;          ///< The strength of color jitter, in [0, 1].
  double vertical_flip = 0;  ///< The probability of a vertical flip.
  double rotation = 0;       ///< The maximum rotation in either direction, in degrees.
  double mosaic = 0;         ///< The probability of a mosaic of four images.
  double mixup = 0;          ///< The probability of blending two images.
  double copy_paste = 0;     ///< The probability of pasting the instances of another image.
  /// Multi-scale training: the maximum relative change of a batch's image size.
  double size_jitter = 0;
  /// Progressive resizing: the image size factor at the start of a run. It reaches 1 halfway.
  double first_size = 1;
  /// The final fraction of a run that uses half-strength augmentation, without mosaic or mixup.
  double calm = 0;
  /// Class weighting: each instance's loss weight is proportional to class_count ^ -balance.
  double balance = 0;

  bool operator==(const Augmentation&) const = default;

  /// The settings in effect at `progress`, the completed fraction of the run.
  Augmentation apply_schedule(double progress) const;

  /// The factor on the image size at `progress`, the completed fraction of the run.
  double get_size_factor(double progress) const {
    return std::lerp(first_size, 1.0, std::min(2 * progress, 1.0));
  }

  /// True if anything but a flip changes the geometry. All samples then share one canvas size.
  bool needs_canvas() const {
    return min_scale != 1 || max_scale != 1 || stretch != 0 || shift != 0 || rotation != 0 ||
           mosaic != 0 || mixup != 0 || copy_paste != 0;
  }

  /// The largest scale factor of either axis, relative to the resized image.
  double get_max_axis_scale() const { return max_scale * std::exp(stretch / 2); }
};

/// Binds each field to its `augment.*` setting.
void bind(Settings& settings, Augmentation& augmentation);

/// Throws if a field of `augmentation` is out of range.
void validate(const Augmentation& augmentation);

}  // namespace falconet
