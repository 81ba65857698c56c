// A YOLO dataset's metadata: Ultralytics' data.yaml, Darknet's obj.data, and lists of class names
// and of images.
#pragma once

#include "falconet/data/formats/source.h"
#include "falconet/data/formats/yolo/yolo_text.h"

namespace falconet {

/// The name of a class that no file names.
inline std::string make_class_name(Index class_index) {
  return fmt::format("class_{}", class_index);
}

/// The classes that one file defines.
struct YoloClassList {
  Path file;
  std::map<Index, Category> categories;  ///< By class index.

  /// An empty `name` becomes class_INDEX. Throws if `class_index` or `name` is invalid.
  void add_category(Index class_index, std::string_view name);
};

struct YoloConfig {
  /// Those that a data.yaml or an obj.data declares, by the directory of that file.
  std::map<Path, YoloClassList> declared_classes;
  KeypointLayout layout;
  std::vector<int> flip_indices;  ///< `flip_idx`: each keypoint's index after a horizontal flip.
  SplitLists split_lists;         ///< Lists of image paths.
  std::set<Path> split_files;     ///< The files that `split_lists` was read from.
  bool has_other_root = false;    ///< True if data.yaml's `path` is not the source's directory.
  std::vector<Problem> warnings;
};

YoloConfig read_yolo_config(const Source& source);

/// The directories above a source that is one split of a larger dataset, up to that dataset's root.
std::vector<Path> list_enclosing_directories(const Source& source);

/// Reads a text file with one class name per line.
YoloClassList read_class_list(const Path& file);

}  // namespace falconet
