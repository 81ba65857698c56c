// Keypoints. This task owns Annotation::pose and Category::skeleton; see also skeletons.h.
#pragma once

#include "falconet/data/datasets/tasks/task_handler.h"

namespace falconet {

const TaskHandler& get_keypoint_task_handler();

/// Parses a COCO annotation's `keypoints`: x, y and visibility for each keypoint.
Pose read_coco_keypoints(const JsonValue& keypoints);

/// Parses a COCO category's `keypoints` and `skeleton`. Invalid edges are skipped.
Skeleton read_coco_skeleton(const JsonValue& category);

/// The JSON members `keypoints` and `skeleton` of a COCO category.
std::string format_coco_skeleton(const Skeleton& skeleton);

/// Makes the two sizes consistent. An empty `skeleton` gets numbered keypoints. A `pose` of another
/// size is cleared, and a warning that continues "an annotation" is returned.
std::optional<std::string> match_keypoint_count(Pose& pose, Skeleton& skeleton);

}  // namespace falconet
