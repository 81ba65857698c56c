// Dataset validation. It runs once, before training, on the records of any reader, and appends its
// warnings to Dataset::problems or returns them.
#pragma once

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// Drops the images whose files are missing, empty or truncated, and sets each size from the file.
/// Labels for another size or orientation are transformed, as alignment.h describes.
void check_images(Dataset& dataset);

/// Transforms labels as check_images does, but drops no image.
void align_labels_with_images(Dataset& dataset);

/// Throws if the coordinates of all boxes are fractions of the image size.
void require_pixel_coordinates(const Dataset& dataset);

/// Clears the paths of unusable depth maps and point clouds, and warns about the images that lack
/// one while other images have one.
void check_depth(Dataset& dataset);

/// Repairs or drops the invalid ground truth of every task. For example, boxes are clipped to the
/// image, and dropped if that leaves them empty.
void clean_annotations(Dataset& dataset);

/// Throws if the dataset has no ground truth to train or evaluate on, or exceeds a limit.
void require_usable(const Dataset& dataset);

/// Warns about the classes that have instances in `val` but none in `train`. The categories of
/// `val` must start with those of `train`.
std::vector<Problem> find_untrained_classes(const Dataset& train, const Dataset& val);

/// Warns about class names that differ only in case, and about incomplete ground truth for `task`.
std::vector<Problem> find_annotation_issues(const Dataset& dataset, Task task);

/// Warns about the images with a box that covers less than 4 x 4 pixels of the network input.
std::vector<Problem> find_small_objects(const Dataset& dataset, const Preprocessing& preprocessing);

}  // namespace falconet
