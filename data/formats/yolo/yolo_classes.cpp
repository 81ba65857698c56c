#include "falconet/data/formats/yolo/yolo_classes.h"

#include <algorithm>
#include <ranges>

namespace falconet {
namespace {

/// The conventional names of a class list, in order of precedence. Any *.names comes after these.
constexpr auto kClassListNames = std::to_array<std::string_view>(
    {"classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt",
     "class_names.txt", "class_list.txt", "_classes.txt", "names.txt"});

Index get_list_precedence(const Path& file) {
  const std::string_view path = file.native();
  return std::ranges::find(kClassListNames, to_lower(path.substr(path.rfind('/') + 1))) -
         kClassListNames.begin();
}

bool is_class_list(const Path& file) {
  if (has_extension(file, {".names", ".labels"})) return true;
  if (get_list_precedence(file) == std::ssize(kClassListNames)) return false;
  // labels.txt may also be the label file of labels.jpg, or a list of label files.
  const std::string prefix = read_file_prefix(file, 4096);
  const std::vector<TextLine> lines = split_lines(prefix);
  return !lines.empty() && !starts_with_yolo_row(prefix) && !lines[0].text.ends_with(".txt") &&
         !has_image_extension(lines[0].text);
}

bool has_same_names(const YoloClassList& a, const YoloClassList& b) {
  return std::ranges::equal(a.categories | std::views::values, b.categories | std::views::values,
                            {}, &Category::name, &Category::name);
}

Problem make_ignored_list_warning(const YoloClassList& ignored, const YoloClassList& used) {
  return {ignored.file,
          fmt::format("lists other class names than {}; ignored", used.file.string())};
}

/// Reads one list of those in a directory. Throws if they differ and none has a conventional name.
YoloClassList read_directory_list(std::vector<Path> files, YoloConfig& config) {
  std::ranges::stable_sort(files, {}, get_list_precedence);
  YoloClassList list = read_class_list(files[0]);
  for (const Path& file : files | std::views::drop(1)) {
    const YoloClassList other = read_class_list(file);
    if (has_same_names(list, other)) continue;
    require(get_list_precedence(list.file) < get_list_precedence(file),
            "{} and {} list different class names; rename the dataset's list to classes.txt",
            list.file.string(), file.string());
    config.warnings.push_back(make_ignored_list_warning(other, list));
  }
  return list;
}

/// The lists of the directories for which no data.yaml or obj.data declares the classes.
std::map<Path, YoloClassList> read_undeclared_lists(const Source& source, YoloConfig& config) {
  std::map<Path, std::vector<Path>> files_by_directory;
  for (const Path& file : source.files) {
    if (!is_class_list(file)) continue;
    const bool is_declared = std::ranges::contains(config.declared_classes | std::views::values,
                                                   file, &YoloClassList::file);
    const Path directory = file.has_parent_path() ? file.parent_path() : ".";
    if (!is_declared && !config.declared_classes.contains(directory)) {
      files_by_directory[directory].push_back(file);
    }
  }
  if (files_by_directory.empty() && config.declared_classes.empty()) {
    for (const Path& directory : list_enclosing_directories(source)) {
      for (const std::string_view name : kClassListNames) {
        if (is_class_list(directory / name))
          return {{directory, read_class_list(directory / name)}};
      }
    }
  }
  std::map<Path, YoloClassList> lists;
  for (const auto& [directory, files] : files_by_directory) {
    lists[directory] = read_directory_list(files, config);
  }
  return lists;
}

bool has_uniform_names(const std::map<Path, YoloClassList>& lists) {
  return std::ranges::all_of(lists | std::views::values, [&](const YoloClassList& list) {
    return has_same_names(list, lists.begin()->second);
  });
}

}  // namespace

YoloClasses::YoloClasses(const Source& source, YoloConfig& config)
    : local_lists_(config.declared_classes) {
  std::map<Path, YoloClassList> lists;
  if (local_lists_.empty() || !config.has_other_root) lists = read_undeclared_lists(source, config);
  const auto& candidates = local_lists_.empty() ? lists : local_lists_;
  if (candidates.empty()) return;
  primary_list_ = std::ranges::min_element(candidates, {}, [](const auto& entry) {
                    const Path& file = entry.second.file;
                    return std::distance(file.begin(), file.end());
                  })->second;
  // Lists that agree with each other are one list, over which a data.yaml takes precedence.
  if (!has_uniform_names(lists) || local_lists_.empty()) {
    local_lists_.merge(lists);
  } else if (!lists.empty() && !has_same_names(lists.begin()->second, primary_list_)) {
    config.warnings.push_back(make_ignored_list_warning(lists.begin()->second, primary_list_));
  }
  if (has_uniform_names(local_lists_)) local_lists_.clear();
}

const YoloClassList& YoloClasses::find_list(const LabeledImage& image) const {
  if (local_lists_.empty() || image.label_file.empty()) return primary_list_;
  std::array directories{image.label_file, image.record.path};
  while (
      std::ranges::any_of(directories, [](const Path& path) { return path.has_relative_path(); })) {
    for (Path& directory : directories) {
      directory = directory.parent_path();
      const auto list = local_lists_.find(directory.empty() ? "." : directory);
      if (list != local_lists_.end()) return list->second;
    }
  }
  fail("has no class list in or above its directory, and those of other directories differ");
}

}  // namespace falconet
