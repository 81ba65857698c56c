// Shared by the formats that annotate each image separately and refer to classes by name. A reader
// fills one LabeledImage per image, and build_splits turns those into datasets.
#pragma once

#include <functional>

#include "falconet/data/formats/source.h"

namespace falconet {

/// The class name of an ignore region, which becomes one crowd annotation per class.
constexpr std::string_view kAllClasses;

struct LabeledImage {
  Path label_file;
  ImageRecord record;         ///< An empty `file_name` defaults to the path relative to the source.
  std::vector<Split> splits;  ///< If empty, the split is inferred from the directory names.
  std::vector<std::string> class_names;  ///< One per annotation.
  std::vector<Problem> warnings;
  bool skipped = false;

  void add_annotation(std::string_view class_name, Annotation annotation) {
    class_names.emplace_back(class_name);
    record.annotations.push_back(std::move(annotation));
  }

  void add_warning(std::string message) { warnings.push_back({label_file, std::move(message)}); }
};

std::vector<LabeledImage> make_labeled_images(const std::vector<Path>& label_files);

/// Calls read(index) for each image that is not skipped. If that throws an Error, the image is
/// skipped with a warning.
void read_in_parallel(std::vector<LabeledImage>& images, const std::function<void(Index)>& read);

/// Assigns image ids and labels, and groups the images by split. Classes that are not in
/// `categories` are appended to it in order of name.
SplitData build_splits(const Source& source, std::vector<LabeledImage> images,
                       std::vector<Category> categories = {});

/// Adds a warning to the first split. `data` must not be empty.
void add_warning(SplitData& data, const Path& file, std::string message);

/// Adds one warning with the number of `images` that are not in `data`, if there are any.
void warn_unlabeled_images(SplitData& data, const std::vector<Path>& images);

}  // namespace falconet
