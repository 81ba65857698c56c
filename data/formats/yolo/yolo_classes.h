// Selects the list of class names that each YOLO label file's indices refer to. labelImg writes one
// classes.txt per directory, and their orders may differ.
#pragma once

#include "falconet/data/formats/labeled_image.h"
#include "falconet/data/formats/yolo/yolo_config.h"

namespace falconet {

class YoloClasses {
 public:
  /// Reads the source's class lists. Adds to config.warnings.
  YoloClasses(const Source& source, YoloConfig& config);

  /// The list that defines the dataset's class ids. It is empty if no file lists the classes.
  const YoloClassList& get_primary_list() const { return primary_list_; }

  /// The nearest list in or above the directory of the label file or of the image. Throws if there
  /// is none and the dataset's lists differ.
  const YoloClassList& find_list(const LabeledImage& image) const;

 private:
  YoloClassList primary_list_;
  /// By directory. Empty if the primary list applies to every label file.
  std::map<Path, YoloClassList> local_lists_;
};

}  // namespace falconet
