#pragma once

#include <vector>

#include "falconet/data/transforms/labels/label_transform.h"

namespace falconet {

/// An instance with a smaller visible fraction becomes an ignore region (Object::crowd): too little
/// of it is visible to detect, and too much to treat as background.
inline constexpr double kMinVisibleFraction = 0.25;

/// An instance is dropped if a side of its box is shorter than this many input pixels.
inline constexpr double kMinInstanceSize = 0.01;

/// Creates an instance for each visible annotation, with its class, clipped box, area and loss
/// weight. It precedes the label transforms that add to instances.
class BoxTransform : public LabelTransform {
 public:
  /// Each instance's loss weight is proportional to class_count ^ -class_weight_power in `dataset`.
  BoxTransform(const Dataset& dataset, double class_weight_power);

  void apply(const LabelSource& source, TransformedObjects& instances,
             Sample& sample) const override;

 private:
  std::vector<double> class_weights_;  ///< Indexed by label.
};

}  // namespace falconet
