// The interface between the pipeline and one kind of ground truth. To support a new task, implement
// LabelTransform and add a row to the constructor of TransformPipeline.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "falconet/data/datasets/dataset.h"
#include "falconet/data/masks/mask_patch.h"
#include "falconet/data/transforms/augmentation.h"
#include "falconet/data/transforms/image_transform.h"

namespace falconet {

/// The ground truth of one image, and the transform that was applied to its pixels.
struct LabelSource {
  const ImageRecord& record;
  std::span<const std::optional<MaskPatch>> masks;  ///< One per annotation.
  const ImageTransform& transform;
  double weight = 1;  ///< The image's mixup weight.
};

/// One element per annotation of an image, in input coordinates; nullopt if it is not visible.
using TransformedObjects = std::vector<std::optional<Object>>;

class LabelTransform {
 public:
  virtual ~LabelTransform() = default;

  /// Transforms the labels of `source` to input coordinates. Per-instance labels go in `instances`,
  /// and per-image labels are appended to `sample`. Called from several threads at once.
  virtual void apply(const LabelSource& source, TransformedObjects& instances,
                     Sample& sample) const = 0;

  /// Disables, or throws for, the augmentations that would invalidate the labels.
  virtual void restrict_augmentation(Augmentation& /*augmentation*/) const {}

  /// True to augment with sample_centered_view() instead of positioning images on a canvas.
  virtual bool needs_centered_view() const { return false; }

  /// Points in original image coordinates, of which a centered view keeps at least one visible.
  virtual std::vector<Point> get_focus_points(const ImageRecord& /*record*/) const { return {}; }
};

}  // namespace falconet
