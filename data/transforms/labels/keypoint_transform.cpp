#include "falconet/data/transforms/labels/keypoint_transform.h"

#include <ranges>

namespace falconet {

KeypointTransform::KeypointTransform(const std::vector<Category>& categories) {
  for (const Category& category : categories) {
    const std::optional<std::vector<int>> indices = get_flip_indices(category.skeleton.names);
    flip_indices_.push_back(indices.value_or(std::vector<int>{}));
    if (!category.skeleton.empty() && !indices) can_flip_ = false;
  }
}

void KeypointTransform::apply(const LabelSource& source, TransformedObjects& instances,
                              Sample&) const {
  const AffineTransform& affine = source.transform.affine;
  const Box view = source.transform.visible_region.box();
  for (auto&& [annotation, instance] : std::views::zip(source.record.annotations, instances)) {
    if (!instance || annotation.pose.empty()) continue;
    instance->pose = affine.is_reflection()
                         ? permute_keypoints(annotation.pose, flip_indices_.at(annotation.label))
                         : annotation.pose;
    for (Keypoint& keypoint : instance->pose) {
      keypoint.at = affine(keypoint.at);
      // Unlike Box::contains(), this test includes the right and bottom edges.
      const bool is_visible = expand_to_include(view, keypoint.at) == view;
      if (!keypoint.is_labeled() || !is_visible) keypoint = {{}, Visibility::unlabeled};
    }
  }
}

void KeypointTransform::restrict_augmentation(Augmentation& augmentation) const {
  if (!can_flip_) augmentation.flip = augmentation.vertical_flip = 0;
}

Pose permute_keypoints(const Pose& pose, std::span<const int> indices) {
  require(pose.size() == indices.size(), "a pose has {} keypoints, but its skeleton has {}",
          pose.size(), indices.size());
  Pose result;
  for (const int index : indices) result.push_back(pose[index]);
  return result;
}

}  // namespace falconet
