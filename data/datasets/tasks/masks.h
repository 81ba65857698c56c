// Instance masks. This task owns Annotation::segmentation.
#pragma once

#include "falconet/data/datasets/tasks/task_handler.h"

namespace falconet {

const TaskHandler& get_mask_task_handler();

/// Parses COCO's `segmentation`: an RLE or a list of polygons. Returns nullopt if it is empty.
/// Skips each polygon that is not at least 3 (x, y) pairs, and counts it in
/// `invalid_polygon_count`.
std::optional<Segmentation> read_coco_segmentation(const JsonValue& segmentation,
                                                   int& invalid_polygon_count);

}  // namespace falconet
