// COCO: a JSON file, or a directory with one or more JSON files per split.
//
//   COCO, CVAT   annotations/instances_SPLIT.json, with images in SPLIT/ or images/SPLIT/
//   Roboflow     SPLIT/_annotations.coco.json, next to the images
#include <algorithm>
#include <unordered_set>

#include "falconet/data/datasets/categories.h"
#include "falconet/data/formats/coco/coco_file.h"
#include "falconet/data/formats/formats.h"
#include "falconet/data/formats/labeled_image.h"
#include "falconet/data/formats/unlisted_images.h"
#include "falconet/data/io/json/json.h"

namespace falconet {
namespace {

bool looks_like_coco(const Path& file) {
  return sniff_json_keys(file, {"images", "annotations", "categories"});
}

/// A file that the user names is read as COCO unless it is clearly in another format, so that a
/// corrupt COCO file produces a parse error.
SplitData read_single_file(const Source& source) {
  const Path& file = source.path;
  if (is_file(file) && !looks_like_coco(file) &&
      (has_extension(file, {".xml", ".yaml", ".yml", ".csv"}) ||
       sniff_json_keys(file, {"shapes", "imageData", "regions", "_via_settings"}))) {
    return {};
  }
  SplitData data = read_coco_file(source, file, Split::none);
  require(!data.empty(),
          "{}: not COCO annotations; expected a JSON object with \"images\", \"annotations\" and "
          "\"categories\"",
          file.string());
  warn_unlisted_images(data, source);
  return data;
}

/// COCO and CVAT write one file per task, with the task in the file name.
std::vector<Path> select_task_files(const Source& source) {
  constexpr std::array kUnsupportedPrefixes{"captions_", "image_info", "panoptic_", "stuff_"};
  std::vector<Path> instance_files, keypoint_files;
  for (const Path& file : source.filter_files({".json"})) {
    const std::string name = file.filename();
    const auto has_prefix = [&](const char* prefix) { return name.starts_with(prefix); };
    if (std::ranges::any_of(kUnsupportedPrefixes, has_prefix) || !looks_like_coco(file)) continue;
    (name.contains("keypoints") ? keypoint_files : instance_files).push_back(file);
  }
  const bool use_keypoint_files =
      instance_files.empty() || (source.task == Task::keypoints && !keypoint_files.empty());
  return use_keypoint_files ? keypoint_files : instance_files;
}

/// Format detection skips such a file, which may have been the annotations of a split.
void warn_unrecognizable_files(const Source& source, SplitData& data) {
  for (const Path& file : source.filter_files({".json"})) {
    const std::string prefix = read_file_prefix(file, 4096);
    const std::string_view text = trim(strip_byte_order_mark(prefix));
    if (!text.contains('\0') && (text.starts_with('{') || text.starts_with('['))) continue;
    add_warning(data, file, text.empty() ? "is empty; ignored" : "is not JSON in UTF-8; ignored");
  }
}

void require_disjoint_images(const Dataset& first, const Dataset& second) {
  std::unordered_set<std::string_view> paths;
  for (const ImageRecord& image : first.images) paths.insert(image.path.native());
  for (const ImageRecord& image : second.images) {
    require(!paths.contains(image.path.native()),
            "both {} and {} annotate {}; pass only one of the files", first.source.string(),
            second.source.string(), image.file_name);
  }
}

}  // namespace

SplitData read_coco(const Source& source) {
  if (!is_directory_path(source.path)) return read_single_file(source);
  const std::vector<Path> files = select_task_files(source);
  const bool has_train = std::ranges::any_of(
      files, [&](const Path& file) { return source.get_file_split(file) == Split::train; });
  SplitData data;
  std::vector<Path> ignored_files;
  for (const Path& file : files) {
    const Split file_split = source.get_file_split(file);
    if (has_train && file_split == Split::none) {
      ignored_files.push_back(file);
      continue;
    }
    SplitData file_data = read_coco_file(source, file, file_split);
    data.merge(file_data);  // The splits that `data` already has stay in `file_data`.
    for (auto& [split, dataset] : file_data) {
      require_disjoint_images(data[split], dataset);
      append_dataset(data[split], std::move(dataset));
    }
  }
  if (data.empty()) return data;
  for (const Path& file : ignored_files) {
    add_warning(data, file, "the path of this COCO file names no split; ignored");
  }
  warn_unrecognizable_files(source, data);
  warn_unlisted_images(data, source);
  return data;
}

}  // namespace falconet
