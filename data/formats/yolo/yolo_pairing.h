// Pairs the images of a YOLO dataset with their label files.
#pragma once

#include "falconet/data/formats/labeled_image.h"
#include "falconet/data/formats/yolo/yolo_config.h"

namespace falconet {

/// The label file that Ultralytics and Darknet would read: at the image's path with the last
/// `images` directory replaced by `labels`, or next to the image. Empty if neither exists.
Path find_standard_label_file(const Path& image);

/// True if the text file is empty or starts with a YOLO row.
bool may_be_yolo_labels(const Path& file);

/// The dataset's images, with their splits and label files. Label files that are not at the
/// standard path are paired by ImageFinder. Adds the unpaired files to config.warnings. If no image
/// has a label file, the result is empty, and so are the warnings unless there are label files.
std::vector<LabeledImage> pair_yolo_files(const Source& source, YoloConfig& config);

}  // namespace falconet
