#include "falconet/data/formats/source.h"

#include <algorithm>
#include <unordered_set>

#include "falconet/data/formats/directory_names.h"
#include "falconet/data/io/sidecars.h"

namespace falconet {
namespace {

/// The names of the subdirectories that lead to the source's files, by their parent directory.
std::map<Path, std::set<std::string>> group_subdirectories(const Source& source) {
  std::map<Path, std::set<std::string>> names_by_parent;
  std::string_view previous_directory;
  for (const Path& file : source.files) {
    const std::string_view directory = split_file_name(file.native()).directory;
    if (std::exchange(previous_directory, directory) == directory) continue;
    Path parent = source.directory;
    for (const Path& component : source.get_relative_path(file).parent_path()) {
      names_by_parent[parent].insert(component);
      parent /= component;
    }
  }
  return names_by_parent;
}

/// The directories whose name ends like a split's, but which are not splits, by name.
std::map<std::string, Path> find_non_split_directories(const Source& source) {
  std::map<std::string, Path> directories;
  std::set<std::string> split_names;
  for (const auto& [parent, names] : group_subdirectories(source)) {
    if (find_split_in_path(source.get_relative_path(parent)) != Split::none) continue;
    split_names.merge(select_split_directories(names));
    for (const std::string& name : names) {
      if (parse_split_name(name) != Split::none) directories.emplace(name, parent / name);
    }
  }
  for (const std::string& name : split_names) directories.erase(name);
  return directories;
}

/// The images in and around a source that contains annotations but not their images. The parent of
/// a directory such as `annotations` is the dataset's root. Any other parent may contain unrelated
/// data, so only its subdirectories with conventional names are searched.
std::vector<Path> list_nearby_images(const Source& source) {
  std::vector<Path> files = scan_directory(source.directory).files;
  const std::string stem = source.path.stem();
  const auto is_label_directory = [](const Path& directory) {
    return classify_directory(get_directory_name(directory)) == DirectoryKind::labels;
  };
  Path directory = source.directory;
  do {
    const std::string own_name = get_directory_name(directory);
    const bool is_parent_root = is_label_directory(directory);
    directory = (directory / "..").lexically_normal();
    for (const Path& sibling : list_subdirectories(directory)) {
      const std::string name = sibling.filename();
      const bool is_conventional = classify_directory(name) == DirectoryKind::images ||
                                   name == "data" || is_plain_split_name(name) ||
                                   name == stem.substr(stem.rfind('_') + 1);
      if (name != own_name && (is_parent_root || is_conventional)) {
        files.append_range(scan_directory(sibling).files);
      }
    }
  } while (is_label_directory(directory));
  for (Path& file : files) file = normalize_path(std::move(file));
  return select_data_images(files);
}

}  // namespace

std::vector<Path> select_data_images(const std::vector<Path>& files) {
  std::vector<Path> images;
  std::ranges::copy_if(files, std::back_inserter(images), [](const Path& file) {
    return has_image_extension(file) && !is_generated_image(file);
  });
  const auto may_be_depth = [](const Path& image) {
    return has_extension(image, {".tif", ".tiff"}) ||
           split_file_name(image.native()).stem.ends_with("_depth");
  };
  if (std::ranges::none_of(images, may_be_depth)) return images;
  // Masks are sidecars too, but the mask reader needs them.
  std::vector<Path> photos = images;
  remove_sidecars(photos);
  const std::unordered_set<std::string> photo_paths(photos.begin(), photos.end());
  std::erase_if(images, [&](const Path& image) {
    return may_be_depth(image) && !photo_paths.contains(image);
  });
  return images;
}

Problem make_unreadable_warning(const Path& directory, std::string_view cause) {
  return {directory, fmt::format("cannot list the directory: {}; skipped", cause)};
}

Source::Source(const Path& dataset_path) : path(dataset_path), directory(path.lexically_normal()) {
  const bool is_yaml = has_extension(path, {".yaml", ".yml"}) && is_file(path);
  if (!is_directory_path(path)) {
    directory = directory.has_parent_path() ? directory.parent_path() : ".";
  }
  DirectoryListing listing =
      is_directory_path(path) || is_yaml ? scan_directory(directory) : DirectoryListing{{path}};
  files = std::move(listing.files);
  std::erase_if(files, is_generated_image);
  for (Path& file : files) {
    if (file.native().starts_with("./")) file = file.lexically_normal();
  }
  images = select_data_images(files);
  for (const auto& [subdirectory, cause] : listing.unreadable_directories) {
    require(subdirectory != directory, "{}: cannot list the directory: {}", directory.string(),
            cause);
    unreadable_directories.push_back(subdirectory.lexically_normal());
    warnings.push_back(make_unreadable_warning(subdirectory, cause));
  }
  for (const auto& [name, subdirectory] : find_non_split_directories(*this)) {
    non_split_names_.insert(name);
    if (parse_split_name(name) == Split::train) continue;
    warnings.push_back(
        {subdirectory, fmt::format("is not read as a split, since no directory next to it is one; "
                                   "if it is the {0} split, rename it to {0}",
                                   get_name(parse_split_name(name)))});
  }
}

std::vector<Path> Source::filter_files(std::initializer_list<std::string_view> extensions) const {
  std::vector<Path> matches;
  std::ranges::copy_if(files, std::back_inserter(matches),
                       [&](const Path& file) { return has_extension(file, extensions); });
  return matches;
}

Split Source::get_name_split(const std::string& name) const {
  return non_split_names_.contains(name) ? Split::none : parse_split_name(name);
}

Split Source::get_directory_split(const Path& file) const {
  for (const Path& component : get_relative_path(file).parent_path()) {
    if (const Split split = get_name_split(component); split != Split::none) return split;
  }
  return Split::none;
}

Split Source::get_file_split(const Path& file) const {
  if (!is_directory_path(path)) return Split::none;
  const Split split = get_directory_split(file);
  return split != Split::none ? split : get_name_split(file.stem());
}

bool Source::is_in_mask_directory(const Path& file) const {
  DirectoryKind innermost = DirectoryKind::unknown;
  for (const Path& component : get_relative_path(file).parent_path()) {
    const DirectoryKind kind = classify_directory(component.native());
    if (kind != DirectoryKind::unknown) innermost = kind;
  }
  return innermost == DirectoryKind::masks;
}

bool Source::looks_like_mask(const Path& file) const {
  return is_in_mask_directory(file) || (file.stem().native().ends_with(kMaskSuffix) &&
                                        !get_lowercase_extension(file).starts_with(".j"));
}

const ImageIndex& Source::get_image_index() const {
  if (!image_index_) image_index_.emplace(*this, images);
  return *image_index_;
}

const ImageIndex& Source::get_nearby_image_index() const {
  if (!nearby_image_index_) nearby_image_index_.emplace(*this, list_nearby_images(*this));
  return *nearby_image_index_;
}

std::vector<Split> SplitLists::find_splits(const std::string& name, Split directory_split) const {
  std::vector<Split> splits;
  for (const auto& [split, listed_names] : names) {
    if (listed_names.contains(name)) splits.push_back(split);
  }
  if (!splits.empty()) return splits;
  const bool is_excluded = names.contains(Split::train) && names.contains(directory_split);
  return {is_excluded ? Split::none : directory_split};
}

}  // namespace falconet
