#include "falconet/data/datasets/file_names.h"

#include <algorithm>
#include <ranges>

namespace falconet {
namespace {

/// How a name matches an image, from worst to best.
enum class NameMatch { none, extra_directories, path_suffix, exact };

/// True if `suffix` is `path` without zero or more of its leading directories.
bool has_path_suffix(std::string_view path, std::string_view suffix) {
  return path == suffix || (path.ends_with(suffix) && path[path.size() - suffix.size() - 1] == '/');
}

NameMatch compare_name(const std::string& name, const ImageRecord& image) {
  if (name == image.file_name) return NameMatch::exact;
  if (has_path_suffix(image.file_name, name) || has_path_suffix(image.path.native(), name)) {
    return NameMatch::path_suffix;
  }
  return has_path_suffix(name, image.file_name) ? NameMatch::extra_directories : NameMatch::none;
}

/// The candidates with the best NameMatch. Empty if none matches.
template <class T, class Compare>
std::vector<T> select_best_matches(std::vector<T> candidates, const Compare& compare) {
  NameMatch best = NameMatch::extra_directories;
  for (const T& candidate : candidates) best = std::max(best, compare(candidate));
  std::erase_if(candidates, [&](const T& candidate) { return compare(candidate) != best; });
  return candidates;
}

}  // namespace

std::map<std::string, Index> match_file_names(const std::set<std::string>& names,
                                              const Dataset& dataset) {
  const std::vector<ImageRecord>& images = dataset.images;
  // An exact match avoids the search among equal base names, which video frames often have.
  std::map<std::string, std::vector<Index>> indices_by_name;
  std::map<std::string, std::vector<Index>> indices_by_base_name;
  for (const auto [index, image] : std::views::enumerate(images)) {
    indices_by_name[image.file_name].push_back(index);
    indices_by_base_name[Path(image.file_name).filename()].push_back(index);
  }

  std::map<Index, std::vector<std::string>> names_by_index;
  for (const std::string& name : names) {
    const std::vector<Index>& candidates = indices_by_name.contains(name)
                                               ? indices_by_name[name]
                                               : indices_by_base_name[Path(name).filename()];
    const std::vector<Index> matches =
        select_best_matches(candidates, [&](Index i) { return compare_name(name, images[i]); });
    if (matches.size() > 1) {
      fail("file_name \"{}\" is ambiguous: it could be {} or {}", name,
           images[matches[0]].file_name, images[matches[1]].file_name);
    }
    if (!matches.empty()) names_by_index[matches[0]].push_back(name);
  }

  std::map<std::string, Index> index_by_name;
  for (const auto& [index, candidates] : names_by_index) {
    const ImageRecord& image = images[index];
    const std::vector<std::string> matches = select_best_matches(
        candidates, [&](const std::string& name) { return compare_name(name, image); });
    if (matches.size() > 1) {
      fail("both \"{}\" and \"{}\" match the image {}", matches[0], matches[1], image.file_name);
    }
    index_by_name[matches[0]] = index;
  }
  return index_by_name;
}

}  // namespace falconet
