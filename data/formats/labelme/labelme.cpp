// LabelMe: one JSON file of shapes per image.
#include <algorithm>
#include <ranges>

#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/formats/formats.h"
#include "falconet/data/formats/labelme/labelme_shapes.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

using NameList = std::vector<std::string>;

NameList read_labelme_file(LabeledImage& image, const ImageFinder& finder, Task task) {
  JsonDocument json = JsonDocument::read(image.label_file);
  const JsonValue root = json.root();
  const JsonValue shapes = root["shapes"];
  const std::string image_path = root.find("imagePath") ? root["imagePath"].as_string() : "";
  const std::optional<Path> path = finder.locate(image.label_file, image_path);
  if (!path) fail("no image matches its name or its imagePath {}", truncate_text(image_path, 200));
  image.record.path = *path;
  if (root.get_flag("imageWidth") && root.get_flag("imageHeight")) {
    image.record.size =
        validate_image_size(root["imageWidth"].as_integer(), root["imageHeight"].as_integer());
  }
  return read_labelme_shapes(shapes, task, image);
}

/// LabelMe declares no skeleton, so this makes one of all the keypoint names, in order of
/// appearance, and reorders every pose to it. `names` has one entry per image.
Skeleton unify_keypoints(std::vector<LabeledImage>& images, std::span<const NameList> names) {
  NameList all_names;
  for (const std::string& name : std::views::join(names)) {
    if (!std::ranges::contains(all_names, name)) all_names.push_back(name);
    require_keypoint_limit(std::ssize(all_names));
  }
  for (const auto [image, image_names] : std::views::zip(images, names)) {
    if (!image_names.empty()) reorder_keypoints(image.record, image_names, all_names);
  }
  return make_skeleton(std::move(all_names));
}

/// Gives `skeleton` to each class that has keypoints in any split.
void assign_skeleton(SplitData& data, const Skeleton& skeleton) {
  std::set<int> labels;
  for (const auto& [split, dataset] : data) {
    for (const ImageRecord& image : dataset.images) {
      for (const Annotation& annotation : image.annotations) {
        if (!annotation.pose.empty()) labels.insert(annotation.label);
      }
    }
  }
  for (auto& [split, dataset] : data) {
    for (const int label : labels) dataset.categories[label].skeleton = skeleton;
  }
}

bool looks_like_labelme(const Path& file) {
  return sniff_json_keys(file, {"shapes", "imagePath", "imageData"});
}

}  // namespace

SplitData read_labelme(const Source& source) {
  std::vector<Path> files = source.filter_files({".json"});
  if (std::ranges::none_of(files, looks_like_labelme)) return {};
  const ImageFinder finder(source, source.images);
  // A JSON file with an image's stem is always read, so that a corrupt one produces a warning.
  std::erase_if(files,
                [&](const Path& file) { return !finder.find(file) && !looks_like_labelme(file); });
  std::vector<LabeledImage> images = make_labeled_images(files);
  std::vector<NameList> keypoint_names(images.size());
  read_in_parallel(images, [&](Index i) {
    keypoint_names[i] = read_labelme_file(images[i], finder, source.task);
  });
  const Skeleton skeleton = with_error_context(
      source.path.string(), [&] { return unify_keypoints(images, keypoint_names); });
  SplitData data = build_splits(source, std::move(images));
  assign_skeleton(data, skeleton);
  warn_unlabeled_images(data, source.images);
  return data;
}

}  // namespace falconet
