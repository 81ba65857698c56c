#include "falconet/data/formats/labeled_image.h"

#include <ranges>
#include <unordered_set>

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

using LabelMap = std::map<std::string, int>;  ///< From class name to label.

/// Appends the class names of `images` that are new to `categories`.
LabelMap extend_categories(const std::vector<LabeledImage>& images,
                           std::vector<Category>& categories) {
  LabelMap label_by_name;
  for (const auto [label, category] : std::views::enumerate(categories)) {
    label_by_name.emplace(category.name, label);
  }
  std::set<std::string> names;
  for (const LabeledImage& image : images) {
    if (!image.skipped) names.insert(image.class_names.begin(), image.class_names.end());
  }
  for (const std::string& name : names) {
    if (name == kAllClasses || !label_by_name.emplace(name, categories.size()).second) continue;
    categories.push_back({categories.empty() ? 1 : categories.back().id + 1, name});
  }
  return label_by_name;
}

void assign_labels(LabeledImage& image, const LabelMap& label_by_name) {
  std::vector<Annotation> annotations;
  annotations.reserve(image.class_names.size());
  for (const auto [class_name, annotation] :
       std::views::zip(image.class_names, image.record.annotations)) {
    if (class_name != kAllClasses) {
      annotation.label = label_by_name.at(class_name);
      annotations.push_back(std::move(annotation));
      continue;
    }
    require(std::ssize(annotations) <= kMaxInstancesPerImage,
            "{}: expanding each ignore region to one crowd per class exceeds the limit of {} "
            "instances per image",
            image.label_file.string(), kMaxInstancesPerImage);
    for (const auto& [name, label] : label_by_name) {
      annotations.emplace_back(annotation).label = label;
    }
  }
  image.record.annotations = std::move(annotations);
}

/// The split of the label file's directory, or else that of the image's directory.
Split infer_split(const Source& source, const LabeledImage& image) {
  const Split split = source.get_directory_split(image.label_file);
  if (split != Split::none || image.record.path.empty()) return split;
  return source.get_directory_split(image.record.path);
}

/// Annotation tools export the images that nobody has annotated yet like true background.
std::optional<Problem> find_excess_background(const std::vector<LabeledImage>& images) {
  const auto is_counted = [](const LabeledImage& image) {
    return !image.skipped && !image.label_file.empty() &&
           !std::ranges::contains(image.splits, Split::test);
  };
  const auto is_background = [&](const LabeledImage& image) {
    return is_counted(image) && image.record.instance_count() == 0 && image.warnings.empty();
  };
  const Index background_count = std::ranges::count_if(images, is_background);
  const Index image_count = std::ranges::count_if(images, is_counted);
  if (2 * background_count <= image_count) return std::nullopt;
  return Problem{std::ranges::find_if(images, is_background)->record.path,
                 fmt::format("has no instances and is used as background, as are {} of {} images; "
                             "remove those that are not annotated yet",
                             background_count, image_count)};
}

}  // namespace

std::vector<LabeledImage> make_labeled_images(const std::vector<Path>& label_files) {
  std::vector<LabeledImage> images;
  images.reserve(label_files.size());
  for (const Path& file : label_files) images.push_back({.label_file = file});
  return images;
}

void read_in_parallel(std::vector<LabeledImage>& images, const std::function<void(Index)>& read) {
  parallel_for(std::ssize(images), [&](Index i) {
    LabeledImage& image = images[i];
    try {
      if (!image.skipped) read(i);
    } catch (const Error& error) {
      const bool is_image_error = get_error_cause(error, image.record.path) != error.what();
      const Path& file = is_image_error ? image.record.path : image.label_file;
      image.warnings.push_back({file, get_error_cause(error, file) + "; skipped"});
      image.skipped = true;
    }
  });
}

SplitData build_splits(const Source& source, std::vector<LabeledImage> images,
                       std::vector<Category> categories) {
  const LabelMap label_by_name = extend_categories(images, categories);
  SplitData data;
  const auto get_dataset = [&](Split split) -> Dataset& {
    if (!data.contains(split)) data[split] = {.source = source.path, .categories = categories};
    return data[split];
  };
  for (LabeledImage& image : images) {
    if (image.splits.empty()) image.splits = {infer_split(source, image)};
  }
  const std::optional<Problem> background_warning = find_excess_background(images);
  Index image_id = 0;
  for (LabeledImage& image : images) {
    // The record is moved into its last split, and copied into any others.
    Dataset& last_dataset = get_dataset(image.splits.back());
    last_dataset.problems.append_range(image.warnings);
    if (image.skipped) continue;
    assign_labels(image, label_by_name);
    ImageRecord& record = image.record;
    record.id = ++image_id;
    if (record.file_name.empty()) record.file_name = source.get_relative_path(record.path);
    if (record.file_name.empty()) record.file_name = record.path;  // There is no relative path.
    image.splits.pop_back();
    for (const Split split : image.splits) get_dataset(split).images.push_back(record);
    last_dataset.images.push_back(std::move(record));
  }
  if (background_warning) add_warning(data, background_warning->file, background_warning->message);
  return data;
}

void add_warning(SplitData& data, const Path& file, std::string message) {
  data.begin()->second.problems.push_back({file, std::move(message)});
}

void warn_unlabeled_images(SplitData& data, const std::vector<Path>& images) {
  if (data.empty()) return;
  // Comparing stems skips the visualizations that annotation tools derive from a labeled image.
  std::unordered_set<std::string> known_stems;
  for (const auto& [split, dataset] : data) {
    for (const ImageRecord& image : dataset.images) known_stems.insert(image.path.stem());
    for (const Problem& warning : dataset.problems) known_stems.insert(warning.file.stem());
  }
  const auto is_unlabeled = [&](const Path& image) { return !known_stems.contains(image.stem()); };
  const auto first = std::ranges::find_if(images, is_unlabeled);
  if (first == images.end()) return;
  add_warning(data, *first,
              fmt::format("has no annotations; ignored ({} image(s) in total)",
                          std::ranges::count_if(images, is_unlabeled)));
}

}  // namespace falconet
