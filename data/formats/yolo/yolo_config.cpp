#include "falconet/data/formats/yolo/yolo_config.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <ranges>

#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/formats/yolo/yolo_skeleton.h"
#include "falconet/data/formats/yolo/yolo_splits.h"
#include "falconet/data/io/json/json.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

Path get_parent_directory(const Path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

bool is_dataset_yaml(const Path& file) {
  const std::string text = read_input(file);
  const auto defines_classes = [](const TextLine& line) {
    const std::vector<std::string_view> tokens = split_words(line.text, " :\"'");
    return line.text.contains(':') && !tokens.empty() &&
           (tokens[0] == "names" || tokens[0] == "nc");
  };
  // A model's YAML file has `nc` too.
  return file.stem() == "data" ||
         (std::ranges::any_of(split_lines(text), defines_classes) && !text.contains("backbone:"));
}

bool is_inside(const Path& file, const Path& directory) {
  const Path relative_path = file.lexically_relative(directory);
  return !relative_path.empty() && *relative_path.begin() != "..";
}

bool contains_images(const Source& source, const Path& directory) {
  const std::string prefix = directory == "." ? "" : (directory / "").native();
  return std::ranges::any_of(source.images,
                             [&](const Path& image) { return image.native().starts_with(prefix); });
}

/// The least deeply nested dataset YAML file. If the source holds several exports side by side,
/// each with its own images, the file of each.
std::vector<Path> select_yaml_files(const Source& source, std::vector<Problem>& warnings) {
  if (!is_directory_path(source.path)) return {source.path.lexically_normal()};
  std::vector<Path> candidates = source.filter_files({".yaml", ".yml"});
  std::erase_if(candidates, std::not_fn(is_dataset_yaml));
  std::ranges::stable_sort(candidates, {}, [](const Path& file) {
    return std::pair(std::distance(file.begin(), file.end()), file.stem() != "data");
  });
  std::vector<Path> files;
  for (const Path& file : candidates) {
    Path directory = get_parent_directory(file);
    const auto encloses_file = [&](const Path& other) {
      return is_inside(file, get_parent_directory(other));
    };
    if (files.empty() ||
        (std::ranges::none_of(files, encloses_file) && contains_images(source, directory) &&
         contains_images(source, get_parent_directory(files[0])))) {
      files.push_back(file);
    } else {
      warnings.push_back({file, fmt::format("is ignored in favor of {}; to use it, pass its path",
                                            files[0].string())});
    }
  }
  if (!files.empty()) return files;
  for (const Path& directory : list_enclosing_directories(source)) {
    for (const char* name : {"data.yaml", "dataset.yaml"}) {
      if (is_file(directory / name) && is_dataset_yaml(directory / name)) return {directory / name};
    }
  }
  return {};
}

/// Calls visit(index, value) for each entry of a YAML sequence, or of a map with integer keys.
template <class Visit>
void for_each_indexed(const YAML::Node& node, const Visit& visit) {
  require(!node.IsScalar(), "expected a list or a map at line {}", node.Mark().line + 1);
  Index index = 0;
  for (const auto& entry : node) {
    if (node.IsMap()) {
      visit(entry.first.as<Index>(), entry.second);
    } else {
      visit(index++, static_cast<const YAML::Node&>(entry));
    }
  }
}

YoloClassList read_yaml_classes(const YAML::Node& yaml, const Path& yaml_file) {
  YoloClassList list{yaml_file};
  if (yaml["names"]) {
    for_each_indexed(yaml["names"], [&](Index class_index, const YAML::Node& name) {
      require(!list.categories.contains(class_index), "names has the class index {} twice",
              class_index);
      list.add_category(class_index, name.IsNull() ? "" : name.as<std::string>());
    });
  }
  if (list.categories.empty() && yaml["nc"]) {
    for (Index i = 0; i < yaml["nc"].as<Index>(); ++i) list.add_category(i, "");
  }
  return list;
}

void read_yaml_keypoints(const YAML::Node& yaml, YoloClassList& list, YoloConfig& config) {
  if (yaml["flip_idx"] && !yaml["flip_idx"].IsNull()) {
    config.flip_indices = yaml["flip_idx"].as<std::vector<int>>();
  }
  if (!yaml["kpt_shape"]) return;
  const auto shape = yaml["kpt_shape"].as<std::vector<Index>>();
  require(shape.size() == 2 && shape[0] > 0 && shape[0] <= kMaxKeypoints &&
              (shape[1] == 2 || shape[1] == 3),
          "kpt_shape must be [keypoint count, 2 or 3], with a count from 1 to the limit of {}",
          kMaxKeypoints);
  const KeypointLayout layout{shape[0], shape[1]};
  require(config.layout.keypoint_count == 0 || config.layout == layout,
          "kpt_shape differs from that of another YAML file of the dataset");
  config.layout = layout;
  if (!config.flip_indices.empty() && !is_valid_flip(config.flip_indices, layout.keypoint_count)) {
    config.warnings.push_back(
        {list.file,
         fmt::format("flip_idx must list the indices 0 to {}, exchanged in pairs; ignored",
                     layout.keypoint_count - 1)});
    config.flip_indices.clear();
  }
  const YAML::Node all_names = yaml["kpt_names"];
  if (!all_names || all_names.size() == 0) return;
  const bool is_shared = all_names.IsSequence() && all_names[0].IsScalar();
  for (auto& [class_index, category] : list.categories) {
    const bool is_by_name = all_names.IsMap() && !all_names[class_index];
    const YAML::Node node = is_shared    ? all_names
                            : is_by_name ? all_names[category.name]
                                         : all_names[class_index];
    if (!node) continue;
    if (std::ssize(node) == layout.keypoint_count) {
      category.skeleton =
          make_named_skeleton(node.as<std::vector<std::string>>(), config.flip_indices);
    } else {
      config.warnings.push_back(
          {list.file, fmt::format("kpt_names has {} names for class {}, expected {}; ignored",
                                  node.size(), category.name, layout.keypoint_count)});
    }
  }
}

std::vector<SplitEntry> list_yaml_entries(const YAML::Node& yaml) {
  std::vector<SplitEntry> entries;
  for (const char* key : {"train", "val", "valid", "validation", "test"}) {
    const YAML::Node node = yaml[key];
    if (!node || node.IsNull()) continue;
    for (const std::string& value : node.IsSequence() ? node.as<std::vector<std::string>>()
                                                      : std::vector{node.as<std::string>()}) {
      if (!value.empty()) entries.push_back({key, normalize_slashes(value)});
    }
  }
  return entries;
}

/// The directory that `path` names, if the splits are there. Otherwise `path` is stale, because the
/// dataset has moved, and the root is the YAML file's directory.
Path select_yaml_root(const Source& source, const Path& yaml_file, const std::string& path,
                      const std::vector<SplitEntry>& entries, YoloConfig& config) {
  Path directory = get_parent_directory(yaml_file);
  const auto has_splits = [&](const Path& root) {
    return std::ranges::any_of(entries, [&](const SplitEntry& entry) {
      const Path entry_path = root / entry.name;
      return Path(entry.name).is_relative() &&
             (is_file(entry_path) || is_directory_path(entry_path));
    });
  };
  const std::optional<Path> root = resolve_path(directory, path);
  std::error_code ignored;
  if (!root || !has_splits(*root) || std::filesystem::equivalent(*root, directory, ignored)) {
    return directory;
  }
  if (has_splits(directory)) {
    // A copy of a dataset keeps the original's `path`, and a user who passes the copy means that.
    const bool is_copy = is_directory_path(source.path) &&
                         !is_inside(std::filesystem::weakly_canonical(*root),
                                    std::filesystem::weakly_canonical(source.directory));
    config.warnings.push_back(
        {yaml_file, fmt::format("both this file's directory and its path, {}, contain the splits; "
                                "reading {}",
                                root->string(), (is_copy ? directory : *root).string())});
    if (is_copy) return directory;
  }
  config.has_other_root = !std::filesystem::equivalent(*root, source.directory, ignored);
  return config.has_other_root ? *root : source.directory;
}

void read_yaml_splits(const Source& source, const YAML::Node& yaml, const Path& yaml_file,
                      YoloConfig& config) {
  const std::vector<SplitEntry> entries = list_yaml_entries(yaml);
  const std::string path = normalize_slashes(yaml["path"] ? yaml["path"].Scalar() : "");
  std::vector<Path> roots{select_yaml_root(source, yaml_file, path, entries, config)};
  if (!config.has_other_root && !contains_images(source, roots[0])) {  // As in configs/data.yaml.
    roots.push_back((roots[0] / "..").lexically_normal());
  }
  add_split_entries(source, yaml_file, entries, roots, config);
}

void read_dataset_yaml(const Source& source, const Path& yaml_file, YoloConfig& config) {
  const std::string text = read_input(yaml_file);
  try {
    const YAML::Node yaml = YAML::Load(text);
    require(yaml.IsMap(), "expected a map with keys such as names, train and val");
    YoloClassList list = read_yaml_classes(yaml, yaml_file);
    read_yaml_keypoints(yaml, list, config);
    if (!list.categories.empty()) {
      config.declared_classes[get_parent_directory(yaml_file)] = std::move(list);
    }
    // A YAML file outside the source defines the splits of a larger dataset.
    if (std::ranges::contains(source.files, yaml_file)) {
      read_yaml_splits(source, yaml, yaml_file, config);
    }
  } catch (const std::runtime_error& error) {
    fail("{}: {}", yaml_file.string(), error.what());
  }
}

/// The "key = value" lines of a Darknet .data file.
std::map<std::string, std::string> read_darknet_options(const Path& file) {
  constexpr std::size_t kMaxBytes = 1 << 16;
  const std::string text = read_file_prefix(file, kMaxBytes);
  std::map<std::string, std::string> options;
  for (const TextLine& line : split_lines(text)) {
    const std::size_t separator = line.text.find('=');
    if (separator == line.text.npos || line.text.starts_with('#')) continue;
    options[std::string(trim(line.text.substr(0, separator)))] =
        normalize_slashes(std::string(trim(line.text.substr(separator + 1))));
  }
  return options;
}

/// Reads obj.data, or else the first .data file whose training list exists. Darknet ships others,
/// such as coco.data.
void read_darknet_data(const Source& source, YoloConfig& config) {
  std::vector<Path> files = source.filter_files({".data"});
  std::ranges::stable_partition(files, [](const Path& file) { return file.stem() == "obj"; });
  for (const Path& file : files) {
    std::map<std::string, std::string> options = read_darknet_options(file);
    const std::vector<Path> roots{get_parent_directory(file), source.directory};
    if (file.stem() != "obj" && !resolve_in_roots(roots, options["train"])) continue;
    if (const std::optional<Path> class_file = resolve_in_roots(roots, options["names"])) {
      config.declared_classes[roots[0]] = read_class_list(*class_file);
    } else if (!options["names"].empty()) {
      config.warnings.push_back({file, fmt::format("the names path {} does not exist",
                                                   truncate_text(options["names"], 200))});
    }
    std::vector<SplitEntry> entries;
    for (const auto& [key, value] : options) {
      if (is_plain_split_name(key) && !value.empty()) entries.push_back({key, value});
    }
    add_split_entries(source, file, entries, roots, config);
    return;
  }
}

}  // namespace

void YoloClassList::add_category(Index class_index, std::string_view name) {
  require(class_index >= 0 && class_index < kMaxClasses,
          "class index {} is negative or exceeds the limit of {}", class_index, kMaxClasses - 1);
  require(is_utf8(name), "the name of class {} is not UTF-8; save the file as UTF-8", class_index);
  name = trim(name);
  categories[class_index] = {class_index,
                             name.empty() ? make_class_name(class_index) : std::string(name)};
}

YoloClassList read_class_list(const Path& file) {
  const std::string text = read_text_input(file);
  YoloClassList list{file};
  with_error_context(file.string(), [&] {
    for (const TextLine& line : split_lines(text)) {
      list.add_category(std::ssize(list.categories), line.text);
    }
  });
  return list;
}

std::vector<Path> list_enclosing_directories(const Source& source) {
  std::vector<Path> directories;
  Path directory =
      std::filesystem::absolute(source.directory / "x").lexically_normal().parent_path();
  while (directory.filename() == "images" ||
         parse_split_name(directory.filename().native()) != Split::none) {
    directory = directory.parent_path();
    directories.push_back(directory);
  }
  return directories;
}

YoloConfig read_yolo_config(const Source& source) {
  YoloConfig config;
  const std::vector<Path> yaml_files = select_yaml_files(source, config.warnings);
  for (const Path& file : yaml_files) read_dataset_yaml(source, file, config);
  if (!config.split_lists.names.empty()) return config;
  if (yaml_files.empty()) read_darknet_data(source, config);
  add_undeclared_lists(source, config);
  return config;
}

}  // namespace falconet
