#pragma once

#include <span>
#include <vector>

#include "falconet/data/transforms/labels/label_transform.h"

namespace falconet {

/// Transforms each instance's keypoints. A keypoint outside the visible region becomes unlabeled,
/// and a flip swaps the left and right keypoints.
class KeypointTransform : public LabelTransform {
 public:
  explicit KeypointTransform(const std::vector<Category>& categories);

  void apply(const LabelSource& source, TransformedObjects& instances,
             Sample& sample) const override;

  /// Disables flips if the keypoint names of any skeleton have no left-right pairs.
  void restrict_augmentation(Augmentation& augmentation) const override;

 private:
  std::vector<std::vector<int>> flip_indices_;  ///< Indexed by label; empty if there are no pairs.
  bool can_flip_ = true;
};

/// result[i] = pose[indices[i]]. get_flip_indices() returns the indices for a flip.
Pose permute_keypoints(const Pose& pose, std::span<const int> indices);

}  // namespace falconet
