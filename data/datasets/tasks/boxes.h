// Bounding boxes. This task owns ImageRecord::annotations, and each annotation's box.
#pragma once

#include "falconet/data/datasets/tasks/task_handler.h"

namespace falconet {

const TaskHandler& get_box_task_handler();

/// True if the position and the size of `box` are at most 1, as fractions of an image size are.
bool looks_normalized(const Box& box);

/// Parses COCO's `bbox`: [x, y, width, height].
Box read_coco_box(const JsonValue& bbox);

}  // namespace falconet
