// Creates the skeletons of a dataset's categories, and matches keypoints between skeletons by name.
#pragma once

#include <span>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// OKS is normalized by the instance's mask area. Without a mask, that is estimated as this ratio
/// times the box area, which is the average for COCO's persons.
constexpr double kMaskToBoxAreaRatio = 0.53;

/// Throws if `keypoint_count` exceeds kMaxKeypoints.
void require_keypoint_limit(Index keypoint_count);

/// A skeleton with the default OKS sigmas and no edges.
Skeleton make_skeleton(std::vector<std::string> names);

/// A skeleton for unnamed keypoints, which are called joint_1, joint_2, ...
Skeleton make_numbered_skeleton(Index keypoint_count);

/// `visibility` is COCO's flag: 0 is unlabeled, 1 is occluded, and 2 is visible.
Keypoint make_keypoint(Point point, double visibility);

/// Replaces the OKS sigmas of every skeleton. Throws unless there is one sigma per keypoint.
void set_oks_sigmas(Dataset& dataset, const std::vector<double>& oks_sigmas);

/// Reorders the poses of `image` by name. Keypoints that `source_names` lacks are unlabeled.
void reorder_keypoints(ImageRecord& image, const std::vector<std::string>& source_names,
                       const std::vector<std::string>& target_names);

/// Reorders each pose from the skeleton of dataset.categories[label] to that of
/// new_categories[new_labels[label]]. Keypoints that the new skeleton lacks are dropped with a
/// warning. OKS sigmas that the user set are copied to `new_categories`.
void remap_keypoints(Dataset& dataset, std::span<const int> new_labels,
                     std::vector<Category>& new_categories);

/// The first `model_class_count` categories are the model's. A model has one skeleton, so every
/// other category keeps its keypoints only if they have the same names as the model's.
void drop_unmatched_keypoints(Dataset& dataset, std::size_t model_class_count);

/// Gives each of `categories` that has no skeleton that of the same-named category in `source`.
void copy_missing_skeletons(const std::vector<Category>& source, std::vector<Category>& categories);

}  // namespace falconet
