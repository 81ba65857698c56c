#include "falconet/data/formats/image_list.h"

#include <algorithm>
#include <ranges>

#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/formats/unlisted_images.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

constexpr Keypoint kUnlabeledKeypoint{{}, Visibility::unlabeled};

/// Sets the path and the split of each of the `images` of `file`. Returns the warnings.
std::vector<Problem> locate_listed_images(const Source& source, const Path& file,
                                          std::vector<LabeledImage>& images) {
  std::vector<ImageRecord> records;
  records.reserve(images.size());
  for (LabeledImage& image : images) records.push_back(std::move(image.record));
  std::vector<Problem> warnings = locate_images(source, file, records);
  // In a directory, an image's own path denotes its split unless the label file's path does.
  const Split file_split = source.get_file_split(file);
  const bool use_file_split = file_split != Split::none || !is_directory_path(source.path);
  for (const auto [image, record] : std::views::zip(images, records)) {
    image.record = std::move(record);
    if (image.splits.empty() && use_file_split) image.splits = {file_split};
  }
  return warnings;
}

}  // namespace

void KeypointNames::set_keypoint(Pose& pose, std::string_view name, Keypoint keypoint) {
  const std::size_t index = std::ranges::find(names_, name) - names_.begin();
  require(index < kMaxKeypoints, "the keypoint names exceed the limit of {}", kMaxKeypoints);
  if (index == names_.size()) names_.emplace_back(name);
  if (index >= pose.size()) pose.resize(index + 1, kUnlabeledKeypoint);
  pose[index] = keypoint;
}

void KeypointNames::assign_skeleton(SplitData& data) const {
  if (names_.empty()) return;
  std::set<int> pose_labels;
  for (auto& [split, dataset] : data) {
    for (ImageRecord& image : dataset.images) {
      for (Annotation& annotation : image.annotations) {
        if (annotation.pose.empty()) continue;
        annotation.pose.resize(names_.size(), kUnlabeledKeypoint);
        pose_labels.insert(annotation.label);
      }
    }
  }
  const Skeleton skeleton = make_skeleton(names_);
  for (auto& [split, dataset] : data) {
    for (const int label : pose_labels) dataset.categories[label].skeleton = skeleton;
  }
}

SplitData read_image_lists(const Source& source, const std::vector<Path>& files,
                           const ImageListParser& parse) {
  const bool has_train = std::ranges::any_of(
      files, [&](const Path& file) { return source.get_file_split(file) == Split::train; });
  std::vector<LabeledImage> all_images;
  std::vector<Problem> warnings;
  std::unordered_map<std::string, const Path*> file_by_image;
  for (const Path& file : files) {
    if (has_train && source.get_file_split(file) == Split::none) {
      warnings.push_back({file, "the path of this label file names no split; ignored"});
      continue;
    }
    std::vector<LabeledImage> images = parse(file);
    warnings.append_range(locate_listed_images(source, file, images));
    for (LabeledImage& image : images) {
      const auto [entry, is_new] = file_by_image.emplace(image.record.path, &file);
      // resolve_training_split handles an image that is in two splits.
      if (!is_new && is_file(image.record.path) &&
          source.get_file_split(*entry->second) == source.get_file_split(file)) {
        require(entry->second == &file, "both {} and {} annotate {}; pass only one of the files",
                entry->second->string(), file.string(), image.record.file_name);
        image.add_warning(image.record.file_name + " is listed twice; the first entry is used");
        image.skipped = true;
      }
      all_images.push_back(std::move(image));
    }
  }
  SplitData data = build_splits(source, std::move(all_images));
  if (data.empty()) return data;
  for (const auto& [file, message] : warnings) add_warning(data, file, message);
  warn_unlisted_images(data, source);
  return data;
}

}  // namespace falconet
