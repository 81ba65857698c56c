// Converts the shapes of one LabelMe file to annotations.
#pragma once

#include "falconet/data/formats/labeled_image.h"
#include "falconet/data/io/json/json.h"

namespace falconet {

/// Adds an annotation to `image` for each instance in `shapes`:
///
///   - Shapes with the same label and group_id form one instance.
///   - A `_background_` shape is erased from the masks of the shapes that precede it.
///   - A point is a keypoint of the instance that has its group_id. If `task` is keypoints, a point
///     without a group_id belongs to the only box that contains it, and points need no box.
///
/// Returns the keypoint names, in the order of the annotations' poses.
std::vector<std::string> read_labelme_shapes(const JsonValue& shapes, Task task,
                                             LabeledImage& image);

}  // namespace falconet
