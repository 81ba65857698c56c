#pragma once

#include <vector>

#include "falconet/data/transforms/labels/label_transform.h"

namespace falconet {

/// Transforms the grasp rectangles of an image, and drops those whose centers are not visible.
class GraspTransform : public LabelTransform {
 public:
  void apply(const LabelSource& source, TransformedObjects& instances,
             Sample& sample) const override;

  /// Throws if mixup is enabled.
  void restrict_augmentation(Augmentation& augmentation) const override;

  bool needs_centered_view() const override { return true; }

  /// The grasp centers, so that every sample keeps at least one grasp.
  std::vector<Point> get_focus_points(const ImageRecord& record) const override;
};

/// Under anisotropic scaling a rectangle becomes a parallelogram. The result then has the exact
/// center, opening and area of that parallelogram.
Grasp transform_grasp(const Grasp& grasp, const AffineTransform& affine);

}  // namespace falconet
