#include "falconet/data/formats/image_index.h"

#include <algorithm>
#include <ranges>

#include "falconet/data/formats/directory_names.h"
#include "falconet/data/formats/source.h"

namespace falconet {
namespace {

using DirectoryNames = std::span<const std::string>;  ///< Innermost first.

Index count_common_inner(DirectoryNames a, DirectoryNames b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

Index count_common_outer(DirectoryNames a, DirectoryNames b) {
  return std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
}

bool mentions_subset(const ImageQuery& query, const std::string& subset) {
  return subset == query.origin_subset || std::ranges::contains(query.directory.subsets, subset) ||
         std::ranges::contains(query.origin.subsets, subset);
}

/// True if the query accounts for every subset directory of `key`.
bool mentions_all_subsets(const ImageQuery& query, const DirectoryKey& key) {
  return std::ranges::all_of(key.subsets, [&](const std::string& subset) {
    return mentions_subset(query, subset) ||
           (query.split != Split::none && parse_split_name(subset) == query.split);
  });
}

bool is_other_split(const ImageQuery& query, Split image_split) {
  if (image_split == Split::none || image_split == query.split) return false;
  // A name such as train/a.jpg states its split, whichever file contains it.
  if (!query.is_label_file) {
    for (const std::string& component : query.directory.components) {
      const Split split = parse_split_name(component);
      if (split != Split::none) return split != image_split;
    }
  }
  return query.split != Split::none;
}

/// The criteria that break a tie in suffix length, in order of precedence. Greater is better.
auto rank_image(const ImageQuery& query, const DirectoryKey& key, Split split,
                std::string_view extension) {
  const auto is_image_directory = [](const std::string& name) {
    return classify_directory(name) == DirectoryKind::images;
  };
  return std::tuple(query.is_label_file && key.components == query.origin.components,
                    count_common_inner(key.components, query.directory.components),
                    query.split != Split::none && split == query.split,
                    count_common_outer(key.subsets, query.origin.subsets),
                    std::ranges::contains(key.subsets, query.origin_subset),
                    mentions_all_subsets(query, key),
                    count_common_outer(key.components, query.origin.components),
                    std::ranges::any_of(key.components, is_image_directory),
                    !extension.starts_with(".tif"));  // NAME.tiff is the depth map of NAME.png.
}

}  // namespace

DirectoryKey::DirectoryKey(std::string_view directory) {
  for (const std::string_view component : split_words(directory, "/") | std::views::reverse) {
    if (component == "." || component == "..") continue;
    components.emplace_back(component);
    if (std::string subset = get_subset_name(component); !subset.empty()) {
      subsets.push_back(std::move(subset));
    }
  }
}

std::string ImageMatch::format_tie() const {
  return fmt::format("matches several images: {} and {}", images.at(0)->native(),
                     images.at(1)->native());
}

ImageIndex::ImageIndex(const Source& source, std::vector<Path> images) {
  entries_.reserve(images.size());
  groups_.reserve(images.size());
  std::string current_directory;
  for (Path& image : images) {
    const auto [directory, stem, extension] = split_file_name(image.native());
    if (directories_.empty() || directory != current_directory) {
      current_directory = directory;
      directories_.push_back({DirectoryKey(source.get_relative_path(image).parent_path().native()),
                              source.get_directory_split(image),
                              source.is_in_mask_directory(image)});
      has_only_masks_ = has_only_masks_ && directories_.back().has_masks;
    }
    for (const std::string& subset : directories_.back().key.subsets) {
      ++image_count_by_subset_[subset];
    }
    groups_[std::string(stem)].push_back(std::ssize(entries_));
    std::string lowercase_extension = to_lower(extension);
    entries_.push_back(
        {std::move(image), std::ssize(directories_) - 1, std::move(lowercase_extension)});
  }
  for (auto& [stem, group] : groups_) {
    if (group.size() == 1) continue;
    has_repeated_stems_ = true;
    std::ranges::stable_sort(group, [&](Index a, Index b) {
      return get_directory(a).key.subsets < get_directory(b).key.subsets;
    });
  }
}

// Binary search, because the frames of a thousand videos may all have the same names.
std::vector<ImageIndex::Group> ImageIndex::narrow_group(Group group, DirectoryNames subsets) const {
  std::vector<Group> groups{group};
  for (std::size_t depth = 0; depth < subsets.size(); ++depth) {
    const auto get_subset = [&](Index entry_index) -> std::string_view {
      const DirectoryNames names = get_directory(entry_index).key.subsets;
      return depth < names.size() ? names[depth] : std::string_view();
    };
    group = std::ranges::equal_range(group, std::string_view(subsets[depth]), {}, get_subset);
    if (group.empty()) break;
    groups.push_back(group);
  }
  return groups;
}

// If north/a.jpg is missing, south/a.jpg is the only a.jpg, but is a different image.
bool ImageIndex::is_other_subset(const ImageQuery& query, const Directory& directory) const {
  if (mentions_all_subsets(query, directory.key)) return false;
  const auto exists_elsewhere = [&](const std::string& subset) {
    const auto count = image_count_by_subset_.find(subset);
    // A single image, such as a preview beside the labels, does not make an image directory.
    const Index min_count = has_repeated_stems_ ? 1 : 2;
    return count != image_count_by_subset_.end() && count->second >= min_count &&
           !std::ranges::contains(directory.key.subsets, subset);
  };
  const DirectoryNames subsets = query.directory.subsets;
  if (query.is_label_file) return std::ranges::any_of(subsets, exists_elsewhere);
  const Index suffix_length = count_common_inner(subsets, directory.key.subsets);
  if (suffix_length < std::ssize(subsets) && exists_elsewhere(subsets[suffix_length])) return true;
  return suffix_length == 0 && has_repeated_stems_ &&
         (exists_elsewhere(query.origin_subset) ||
          std::ranges::any_of(query.origin.subsets, exists_elsewhere));
}

void ImageIndex::select_images(const ImageQuery& query, Group group, ImageMatch& match) const {
  std::vector<Index> candidates;
  for (const Index index : group) {
    const Entry& entry = entries_[index];
    const Directory& directory = get_directory(index);
    if (!query.extension.empty() && query.extension != entry.extension) continue;
    const bool is_mask =
        directory.has_masks && !has_only_masks_ && !entry.extension.starts_with(".j") &&
        count_common_inner(directory.key.components, query.directory.components) == 0;
    if (is_mask) continue;
    if (is_other_split(query, directory.split) || is_other_subset(query, directory)) {
      match.excluded = &entry.path;
    } else {
      candidates.push_back(index);
    }
  }
  if (candidates.size() > 1) {
    const auto get_rank = [&](Index index) {
      const Directory& directory = get_directory(index);
      return rank_image(query, directory.key, directory.split, entries_[index].extension);
    };
    const auto best = std::ranges::max(candidates | std::views::transform(get_rank));
    std::erase_if(candidates, [&](Index index) { return get_rank(index) != best; });
  }
  for (const Index index : candidates) match.images.push_back(&entries_[index].path);
}

ImageMatch ImageIndex::find_match(const ImageQuery& query) const {
  ImageMatch match;
  const auto group = groups_.find(query.stem);
  if (group == groups_.end()) return match;
  std::vector<Group> groups = narrow_group(group->second, query.directory.subsets);
  match.suffix_length = std::ssize(groups) - 1;
  if (groups.size() == 1 && group->second.size() > 1) {
    // The name's directories do not help, so those of the file that contains it are matched.
    std::vector<std::string> subsets{query.origin_subset};
    subsets.append_range(query.origin.subsets);
    if (!query.origin_subset.empty()) groups = narrow_group(group->second, subsets);
    if (groups.size() == 1) groups = narrow_group(group->second, query.origin.subsets);
  }
  for (; !groups.empty() && match.images.empty(); groups.pop_back()) {
    match.suffix_length = std::min(match.suffix_length, std::ssize(groups) - 1);
    select_images(query, groups.back(), match);
  }
  return match;
}

}  // namespace falconet
