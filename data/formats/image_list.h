// Shared by the formats in which one file annotates many images and refers to classes by name.
#pragma once

#include "falconet/data/formats/labeled_image.h"

namespace falconet {

/// The keypoint names of a dataset, in order of first occurrence.
class KeypointNames {
 public:
  /// Stores `keypoint` in `pose` at the index of `name`, and extends `pose` if necessary.
  void set_keypoint(Pose& pose, std::string_view name, Keypoint keypoint);

  /// Extends each pose to all keypoints, and gives the skeleton to each class that has a pose.
  void assign_skeleton(SplitData& data) const;

 private:
  std::vector<std::string> names_;
};

/// Returns the images that a label file names, with `record.file_name` set but no path.
using ImageListParser = std::function<std::vector<LabeledImage>(const Path& file)>;

/// Parses each of `files`, finds the images, and groups them by split. Throws if two files annotate
/// the same image.
SplitData read_image_lists(const Source& source, const std::vector<Path>& files,
                           const ImageListParser& parse);

}  // namespace falconet
