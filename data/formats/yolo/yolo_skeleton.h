// The skeletons of a YOLO pose dataset. A skeleton's names define which keypoints a horizontal flip
// exchanges, so `flip_idx` is encoded in the names. It then survives in models and COCO files.
#pragma once

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// True if `flip_indices` is a permutation of the keypoints that is its own inverse.
bool is_valid_flip(const std::vector<int>& flip_indices, Index keypoint_count);

/// The skeleton of `kpt_names`. The keypoints of a flip pair whose names do not show it, such as
/// FL_wheel and FR_wheel, become left_FL_wheel/FR_wheel and right_FL_wheel/FR_wheel.
Skeleton make_named_skeleton(std::vector<std::string> names, const std::vector<int>& flip_indices);

/// The skeleton of unnamed keypoints. It is COCO's if there are 17, and either `flip_indices` is
/// COCO's or, without those, one of `categories` may be a person. Otherwise they are numbered.
Skeleton make_unnamed_skeleton(Index keypoint_count, const std::vector<int>& flip_indices,
                               const std::vector<Category>& categories);

}  // namespace falconet
