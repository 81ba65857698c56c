// Grasp rectangles. This task owns ImageRecord::grasps. All grasps have label 0.
#pragma once

#include "falconet/data/datasets/tasks/task_handler.h"

namespace falconet {

const TaskHandler& get_grasp_task_handler();

/// Parses a JSON object with the keys x, y, w, h and angle.
Grasp read_coco_grasp(const JsonValue& object);

}  // namespace falconet
