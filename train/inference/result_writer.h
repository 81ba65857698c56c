// Writes a result file incrementally, so that an interruption loses no finished image.
#pragma once

#include "falconet/data/formats/coco/coco_results.h"

namespace falconet {

/// The file has the format of write_predictions(), and is valid JSON after every append(), even one
/// that throws.
class ResultWriter {
 public:
  /// An existing file is replaced only when the first append() succeeds.
  ResultWriter(Path path, std::vector<Category> categories)
      : path_(std::move(path)), categories_(std::move(categories)) {}

  /// Adds either all of the image's rows or, if it throws, none.
  void append(const ImagePredictions& image);

 private:
  Path path_;
  std::vector<Category> categories_;
  std::size_t end_offset_ = 0;  ///< Of the bytes before the closing bracket; 0 before any write.
};

}  // namespace falconet
