#include "falconet/data/formats/yolo/yolo_splits.h"

#include <algorithm>
#include <ranges>

namespace falconet {
namespace {

/// Adds to `split` the images with `names`, which `list_file` contains.
void add_named_images(const Source& source, const Path& list_file,
                      const std::vector<std::string>& names, Split split,
                      std::span<const Path> roots, YoloConfig& config) {
  std::vector<ImageRecord> images;
  for (const std::string& name : names) {
    ImageRecord& image = images.emplace_back(ImageRecord{.file_name = name});
    if (!config.has_other_root) continue;
    // The source's own images are not part of a dataset with another root.
    const std::optional<Path> path = resolve_path(list_file.parent_path(), name);
    image.path = path ? *path : resolve_in_roots(roots, name).value_or(roots[0] / name);
  }
  std::vector<Problem> warnings = locate_images(source, list_file, images, split);
  const auto exists = [](const ImageRecord& image) { return is_file(image.path); };
  if (split != Split::train && !config.has_other_root && std::ranges::none_of(images, exists)) {
    // A list may hold out a part of the training directory.
    for (ImageRecord& image : images) image.path.clear();
    warnings = locate_images(source, list_file, images, Split::train);
  }
  config.warnings.append_range(warnings);

  const auto missing = std::ranges::stable_partition(images, exists);
  for (const ImageRecord& image : std::ranges::subrange(images.begin(), missing.begin())) {
    if (!is_generated_image(image.path)) config.split_lists.names[split].insert(image.path);
  }
  if (missing.empty()) return;
  config.warnings.push_back(
      {list_file, fmt::format("lists {}, which does not exist ({} image(s) in total)",
                              truncate_text(missing.front().file_name, 200), missing.size())});
}

/// Each line is an image's path or stem.
void add_listed_images(const Source& source, const Path& list_file, Split split,
                       std::span<const Path> roots, YoloConfig& config) {
  const std::string text = read_input(list_file);
  require(!text.contains('\0'), "{}: expected a UTF-8 text file with one image path per line",
          list_file.string());
  std::vector<std::string> names;
  for (const TextLine& line : split_lines(text)) {
    names.push_back(normalize_slashes(std::string(line.text)));
  }
  config.split_files.insert(list_file);
  add_named_images(source, list_file, names, split, roots, config);
}

void add_directory_images(const Source& source, const Path& directory, Split split,
                          YoloConfig& config) {
  const DirectoryListing listing = scan_directory(directory);
  for (const Path& image : select_data_images(listing.files)) {
    config.split_lists.names[split].insert(normalize_path(image));
  }
  for (const auto& [path, cause] : listing.unreadable_directories) {
    if (std::ranges::contains(source.unreadable_directories, path.lexically_normal())) continue;
    config.warnings.push_back(make_unreadable_warning(path, cause));
  }
}

enum class ListKind { none, paths, stems };

ListKind classify_list(const Path& file) {
  const std::string prefix = read_file_prefix(file, 4096);
  const std::vector<TextLine> lines = split_lines(prefix);
  if (lines.empty() || starts_with_yolo_row(prefix)) return ListKind::none;
  if (has_image_extension(lines.front().text)) return ListKind::paths;
  // VOC has lists of stems per class (cat_train.txt) and per task, which are not the splits.
  const bool is_other_task = file.parent_path().parent_path().filename() == "ImageSets" &&
                             file.parent_path().filename() != "Main";
  return is_plain_split_name(file.stem().native()) && !is_other_task ? ListKind::stems
                                                                     : ListKind::none;
}

}  // namespace

std::optional<Path> resolve_in_roots(std::span<const Path> roots, const std::string& name) {
  for (const Path& root : roots) {
    if (std::optional<Path> path = resolve_path(root, name)) return path;
  }
  return std::nullopt;
}

void add_split_entries(const Source& source, const Path& config_file,
                       std::span<const SplitEntry> entries, std::span<const Path> roots,
                       YoloConfig& config) {
  std::map<Split, std::vector<std::string>> image_names;
  for (const auto& [key, name] : entries) {
    const Split split = parse_split_name(key);
    if (has_image_extension(name)) {
      image_names[split].push_back(name);
    } else if (const std::optional<Path> path = resolve_in_roots(roots, name); !path) {
      if (split == Split::test) continue;  // Roboflow writes a test path even if there is no split.
      config.warnings.push_back({config_file, fmt::format("the {} path {} does not exist", key,
                                                          truncate_text(name, 200))});
    } else if (is_directory_path(*path)) {
      add_directory_images(source, *path, split, config);
    } else {
      add_listed_images(source, *path, split, roots, config);
    }
  }
  for (const auto& [split, names] : image_names) {
    add_named_images(source, roots[0] / config_file.filename(), names, split, roots, config);
  }
}

void add_undeclared_lists(const Source& source, YoloConfig& config) {
  std::map<ListKind, std::vector<std::pair<Path, Split>>> lists;
  for (const Path& file : source.filter_files({".txt"})) {
    const Split split = parse_split_name(split_file_name(file.native()).stem);
    if (split == Split::none || config.split_files.contains(file)) continue;
    lists[classify_list(file)].emplace_back(file, split);
  }
  for (const ListKind kind : {ListKind::paths, ListKind::stems}) {
    const auto defined_splits =
        config.split_lists.names | std::views::keys | std::ranges::to<std::set>();
    for (const auto& [file, split] : lists[kind]) {
      if (defined_splits.contains(split)) continue;
      add_listed_images(source, file, split, {&source.directory, 1}, config);
    }
  }
}

}  // namespace falconet
