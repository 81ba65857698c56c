#include "falconet/data/formats/yolo/yolo_pairing.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "falconet/core/runtime/parallel.h"

namespace falconet {
namespace {

constexpr std::size_t kYoloPrefixBytes = 256;

/// `image` with its last `images` or `JPEGImages` directory replaced. Empty if it has neither.
Path replace_images_directory(const Path& image, std::string_view replacement) {
  const std::string lowercase = '/' + to_lower(image.native());
  for (const std::string_view component : {"/images/", "/jpegimages/"}) {
    const std::size_t offset = lowercase.rfind(component);
    if (offset == lowercase.npos) continue;
    return image.string().replace(offset, component.size() - 2, replacement);
  }
  return {};
}

std::string_view get_directory_view(const Path& file) {
  return split_file_name(file.native()).directory;
}

const std::string& get_listed_path(const ImageRecord& record) {
  return record.file_name.empty() ? record.path.native() : record.file_name;
}

/// Maps each image's path to its path in the split lists, if that differs. A list may have absolute
/// paths of images whose paths in the source are relative, and those must not count twice.
std::map<std::string, std::string> collect_image_paths(const Source& source,
                                                       const YoloConfig& config) {
  const std::string root = std::filesystem::weakly_canonical(source.directory / ".") / "";
  const bool is_canonical = root == (source.directory / "").native();
  std::map<std::string, std::string> listed_paths;
  for (const auto& [split, names] : config.split_lists.names) {
    for (const std::string& name : names) {
      if (is_canonical || !name.starts_with(root)) {
        listed_paths.try_emplace(name);
      } else {
        listed_paths[normalize_path(source.directory / name.substr(root.size()))] = name;
      }
    }
  }
  if (config.has_other_root) return listed_paths;
  for (const Path& image : source.images) listed_paths.try_emplace(image);
  return listed_paths;
}

std::vector<LabeledImage> list_yolo_images(const Source& source, const YoloConfig& config) {
  std::vector<LabeledImage> images;
  for (const auto& [path, listed_path] : collect_image_paths(source, config)) {
    images.push_back({.record = {.file_name = listed_path, .path = path}});
  }
  parallel_for(std::ssize(images), [&](Index i) {
    const ImageRecord& record = images[i].record;
    images[i].label_file = find_standard_label_file(record.path);
    images[i].splits = config.split_lists.find_splits(get_listed_path(record),
                                                      source.get_directory_split(record.path));
  });
  return images;
}

/// The text files that no image has as its label file, if they are empty or start with a YOLO row.
std::vector<Path> list_remaining_labels(const Source& source, const YoloConfig& config,
                                        const std::vector<LabeledImage>& images) {
  std::unordered_set<std::string_view> paired_files;
  std::set<std::string_view> label_directories;
  for (const LabeledImage& image : images) {
    if (image.label_file.empty()) continue;
    paired_files.insert(image.label_file.native());
    if (config.has_other_root) label_directories.insert(get_directory_view(image.label_file));
  }
  std::vector<Path> files;
  if (!config.has_other_root) files = source.filter_files({".txt"});
  for (const std::string_view directory : label_directories) {
    for (const Path& file : scan_directory(directory).files) {
      if (get_directory_view(file) == directory && has_extension(file, {".txt"})) {
        files.push_back(file);
      }
    }
  }
  std::erase_if(files, [&](const Path& file) {
    return paired_files.contains(file.native()) || !may_be_yolo_labels(file);
  });
  return files;
}

void skip_image(LabeledImage& image, const Path& file, const std::string& cause) {
  if (!std::exchange(image.skipped, true)) image.warnings.push_back({file, cause + "; skipped"});
}

/// Pairs `files` with the images of the directories that have no standard label files. Returns the
/// files that remain unpaired, each with the cause.
std::vector<Problem> pair_remaining_labels(const Source& source, const std::vector<Path>& files,
                                           std::vector<LabeledImage>& images) {
  if (files.empty()) return {};
  std::unordered_map<std::string_view, LabeledImage*> image_by_path;
  std::set<std::string_view> standard_directories;
  std::vector<Path> paths;
  for (LabeledImage& image : images) {
    paths.push_back(image.record.path);
    image_by_path[image.record.path.native()] = &image;
    if (!image.label_file.empty())
      standard_directories.insert(get_directory_view(image.record.path));
  }
  const ImageFinder finder(source, std::move(paths));
  std::vector<Problem> unpaired_files;
  for (const Path& file : files) {
    // Ultralytics writes its predictions to runs/detect/predict/labels.
    const bool is_prediction = std::ranges::contains(source.get_relative_path(file), Path("runs"));
    const ImageMatch match = finder.find_match(file);
    std::string cause = match.images.empty() ? "has no matching image"
                                             : "is not in the label directory of its image";
    for (const Path* path : match.images) {
      LabeledImage& image = *image_by_path.at(path->native());
      const bool is_full_name = file.stem() == path->filename() && image.label_file.empty();
      if (is_prediction ||
          (standard_directories.contains(get_directory_view(*path)) && !is_full_name)) {
        continue;
      }
      cause.clear();
      if (match.images.size() > 1) {
        skip_image(image, file, "is ambiguous: it " + match.format_tie());
      } else if (!image.label_file.empty()) {
        skip_image(image, file,
                   fmt::format("is ambiguous: {} also matches {}", image.label_file.string(),
                               path->string()));
      }
      image.label_file = file;
    }
    if (!cause.empty() && starts_with_yolo_row(read_file_prefix(file, kYoloPrefixBytes))) {
      unpaired_files.push_back({file, cause + "; skipped"});
    }
  }
  return unpaired_files;
}

/// An image whose label file may be in an unreadable directory is not known to be background.
void skip_unreadable_labels(const Source& source, std::vector<LabeledImage>& images) {
  for (const Path& directory : source.unreadable_directories) {
    const std::string prefix = directory / "";
    for (LabeledImage& image : images) {
      if (replace_images_directory(image.record.path, "labels").native().starts_with(prefix)) {
        image.skipped = image.skipped || image.label_file.empty();
      }
    }
  }
}

/// Adds one warning for the `images` that satisfy `predicate`, with the first and their count.
template <class Predicate>
void warn_about_images(const std::vector<LabeledImage>& images, const Predicate& predicate,
                       std::string_view message, YoloConfig& config) {
  const auto first = std::ranges::find_if(images, predicate);
  if (first == images.end()) return;
  config.warnings.push_back(
      {first->record.path, fmt::format("{} ({} image(s) in total)", message,
                                       std::ranges::count_if(images, predicate))});
}

/// Removes the directories that are unrelated to the labels, such as a run's visualizations.
void drop_unrelated_images(const Source& source, std::vector<LabeledImage>& images,
                           YoloConfig& config) {
  std::set<std::string, std::less<>> labeled_directories;
  for (const LabeledImage& image : images) {
    if (!image.label_file.empty())
      labeled_directories.emplace(get_directory_view(image.record.path));
  }
  const auto is_unrelated = [&](const LabeledImage& image) {
    const Path& path = image.record.path;
    const auto lists_image = [&](const auto& list) {
      return list.second.contains(get_listed_path(image.record));
    };
    return image.label_file.empty() && !labeled_directories.contains(get_directory_view(path)) &&
           std::ranges::none_of(config.split_lists.names, lists_image) &&
           replace_images_directory(source.get_relative_path(path), "labels").empty();
  };
  const auto is_reported = [&](const LabeledImage& image) {
    return is_unrelated(image) && !source.looks_like_mask(image.record.path);
  };
  warn_about_images(images, is_reported, "is in a directory without label files; ignored", config);
  std::erase_if(images, is_unrelated);
}

}  // namespace

Path find_standard_label_file(const Path& image) {
  for (const char* extension : {".txt", ".TXT"}) {
    for (const std::string_view directory_name : {"labels", "Labels", ""}) {
      Path file = directory_name.empty() ? image : replace_images_directory(image, directory_name);
      if (!file.empty() && is_file(file.replace_extension(extension))) return file;
    }
  }
  return {};
}

bool may_be_yolo_labels(const Path& file) {
  const std::string prefix = read_file_prefix(file, kYoloPrefixBytes);
  return split_lines(prefix).empty() || starts_with_yolo_row(prefix);
}

std::vector<LabeledImage> pair_yolo_files(const Source& source, YoloConfig& config) {
  std::vector<LabeledImage> images = list_yolo_images(source, config);
  const std::vector<Problem> unpaired_files =
      pair_remaining_labels(source, list_remaining_labels(source, config, images), images);
  if (std::ranges::all_of(images,
                          [](const LabeledImage& image) { return image.label_file.empty(); })) {
    if (unpaired_files.empty()) config.warnings.clear();
    config.warnings.insert_range(config.warnings.begin(), unpaired_files);
    return {};
  }
  config.warnings.append_range(unpaired_files);
  // If only the label files are in split directories, build_splits() takes the splits from those.
  for (LabeledImage& image : images) {
    if (config.split_lists.names.empty() && image.splits[0] == Split::none) image.splits.clear();
  }
  skip_unreadable_labels(source, images);
  drop_unrelated_images(source, images, config);
  const auto is_unlabeled = [](const LabeledImage& image) {
    return image.label_file.empty() && !image.skipped;
  };
  warn_about_images(images, is_unlabeled, "has no label file; used as background", config);
  return images;
}

}  // namespace falconet
