#include "falconet/data/datasets/folds.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "falconet/core/base/random.h"
#include "falconet/data/datasets/checks.h"
#include "falconet/data/datasets/duplicates.h"
#include "falconet/data/datasets/tasks/task_handler.h"
#include "falconet/data/io/input.h"

namespace falconet {
namespace {

constexpr int kHoldoutFoldCount = 5;

/// A hash that is the same on every platform, unlike std::hash.
std::uint64_t hash_name(const std::string& name) {
  Random random(0);
  for (const unsigned char c : name) random = random.fork(c);
  return random.next_uint64();
}

/// Images that must be in the same split.
struct ImageGroup {
  std::vector<Index> indices;
  Index name_count = 1;  ///< The number of distinct file names or object ids.

  Index size() const { return std::ssize(indices); }
};

/// One group per file name or object id, sorted by decreasing size, then by the hash of the name.
std::vector<ImageGroup> group_images(const Dataset& dataset, SplitBy split_by) {
  std::map<std::pair<std::uint64_t, std::string>, ImageGroup> groups_by_hash;
  for (const auto [index, image] : std::views::enumerate(dataset.images)) {
    const std::string& name = split_by == SplitBy::object ? *image.object_id : image.file_name;
    groups_by_hash[{hash_name(name), name}].indices.push_back(index);
  }
  std::vector<ImageGroup> groups;
  groups.reserve(groups_by_hash.size());
  for (auto& [hash, group] : groups_by_hash) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater{}, &ImageGroup::size);
  return groups;
}

/// Merges the groups that contain copies of one photo, with a union-find. A merged group takes the
/// position of the member with the first file name, so its size does not bias its position. If
/// fewer than `min_group_count` groups would remain, merges none and adds a warning to `dataset`.
std::vector<ImageGroup> merge_copies(Dataset& dataset, std::vector<ImageGroup> groups,
                                     Index min_group_count) {
  std::vector<Index> group_indices(dataset.images.size());
  for (const auto [group_index, group] : std::views::enumerate(groups)) {
    for (const Index index : group.indices) group_indices[index] = group_index;
  }
  std::vector<Index> parents(std::from_range, std::views::iota(Index{0}, std::ssize(groups)));
  const auto find_root = [&](Index node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
  };
  const auto get_file_name = [&](Index node) -> const std::string& {
    return dataset.images[groups[node].indices[0]].file_name;
  };
  Index merged_count = std::ssize(groups);
  for (const auto [first, second] : find_image_copies(dataset)) {
    Index root = find_root(group_indices[first]);
    Index child = find_root(group_indices[second]);
    if (root == child) continue;
    if (get_file_name(child) < get_file_name(root)) std::swap(root, child);
    parents[child] = root;
    --merged_count;
  }
  if (merged_count < min_group_count) {
    dataset.problems.push_back(
        {dataset.source,
         fmt::format("the images are copies of only {} photo(s), so validation has copies of "
                     "training images; this data leakage inflates the metrics",
                     merged_count)});
    return groups;
  }
  for (const auto [node, group] : std::views::enumerate(groups)) {
    ImageGroup& root = groups[find_root(node)];
    if (&root == &group) continue;
    root.indices.append_range(std::exchange(group.indices, {}));
    ++root.name_count;
  }
  std::erase_if(groups, [](const ImageGroup& group) { return group.indices.empty(); });
  return groups;
}

/// For each image, whether it is in fold `fold_index`. In order of decreasing size, each group is
/// assigned greedily to the smallest fold.
std::vector<bool> select_fold(const Dataset& dataset, std::vector<ImageGroup> groups,
                              int fold_index, Index fold_count) {
  std::ranges::stable_sort(groups, std::greater{}, &ImageGroup::size);
  std::vector<bool> is_val(dataset.images.size());
  std::vector<Index> fold_sizes(fold_count);
  for (const ImageGroup& group : groups) {
    const auto smallest = std::ranges::min_element(fold_sizes);
    *smallest += group.size();
    for (const Index index : group.indices) {
      is_val[index] = smallest - fold_sizes.begin() == fold_index;
    }
  }
  return is_val;
}

/// For each image, whether its group's hash is among the lowest 20%. Unlike the greedy assignment
/// of select_fold, this changes little when images are added.
std::vector<bool> select_lowest_hashes(Dataset& dataset) {
  std::vector<ImageGroup> groups = group_images(dataset, SplitBy::image);
  require(groups.size() > 1,
          "{}: cannot hold out a validation split from one usable image; pass --val",
          dataset.source.string());
  Index remaining_count = std::max(std::lround(1.0 * groups.size() / kHoldoutFoldCount), 1L);
  groups = merge_copies(dataset, std::move(groups), 2);
  const Index min_name_count = std::ranges::min(groups, {}, &ImageGroup::name_count).name_count;
  remaining_count = std::max(remaining_count, min_name_count);  // At least one group fits.

  std::vector<bool> is_val(dataset.images.size());
  for (const ImageGroup& group : groups) {
    if (group.name_count >= 2 * remaining_count) continue;  // It would not reduce the deficit.
    remaining_count -= group.name_count;
    for (const Index index : group.indices) is_val[index] = true;
  }
  return is_val;
}

Splits partition_dataset(Dataset dataset, const std::vector<bool>& is_val) {
  std::vector<ImageRecord> images = std::exchange(dataset.images, {});
  Splits splits{
      .train = dataset,
      .val = {.source = dataset.source, .categories = dataset.categories, .format = dataset.format},
      .held_out = true};
  for (const auto [index, image] : std::views::enumerate(images)) {
    (is_val[index] ? splits.val : splits.train).images.push_back(std::move(image));
  }
  with_error_context("after holding out the validation split",
                     [&] { require_usable(splits.train); });
  if (std::ranges::all_of(splits.val.images,
                          [](const ImageRecord& image) { return image.instance_count() == 0; })) {
    splits.val.problems.push_back(
        {dataset.source, "the held-out validation images have no annotations; pass --val"});
  }
  return splits;
}

/// Returns nullopt if every image has an object id.
std::optional<std::string> describe_missing_object_ids(const Dataset& dataset) {
  const auto lacks_id = [](const ImageRecord& image) { return !image.object_id; };
  const auto first = std::ranges::find_if(dataset.images, lacks_id);
  if (first == dataset.images.end()) return std::nullopt;
  return fmt::format("{} of {} images, such as {}, have no object id (Cornell lists them in z.txt)",
                     std::ranges::count_if(dataset.images, lacks_id), dataset.images.size(),
                     first->file_name);
}

}  // namespace

SplitBy get_default_split(const Dataset& data) {
  for (const auto [task, handler] : std::views::enumerate(get_task_handlers())) {
    if (handler->splits_by_object() && data.has(static_cast<Task>(task))) return SplitBy::object;
  }
  return SplitBy::image;
}

Splits fold(const Dataset& dataset, int fold_index, int fold_count, SplitBy split_by) {
  require(fold_count >= 2, "the number of folds is {}, but must be at least 2", fold_count);
  require(fold_index >= 0 && fold_index < fold_count, "fold index {} is out of range [0, {})",
          fold_index, fold_count);
  if (const auto missing_ids = describe_missing_object_ids(dataset);
      missing_ids && split_by == SplitBy::object) {
    fail("{}: cannot split by object: {}; use --split image", dataset.source.string(),
         *missing_ids);
  }
  const std::vector<ImageGroup> groups = group_images(dataset, split_by);
  require(std::ssize(groups) >= fold_count,
          "{0}: {1} folds need at least {1} {2}, but the dataset has {3}", dataset.source.string(),
          fold_count, split_by == SplitBy::object ? "objects" : "images", groups.size());
  Dataset copy = dataset;
  const std::vector<bool> is_val =
      select_fold(dataset, merge_copies(copy, groups, fold_count), fold_index, fold_count);
  return partition_dataset(std::move(copy), is_val);
}

Splits hold_out(Dataset dataset) {
  if (get_default_split(dataset) == SplitBy::object) {
    const std::optional<std::string> missing_ids = describe_missing_object_ids(dataset);
    const auto groups =
        missing_ids ? std::vector<ImageGroup>() : group_images(dataset, SplitBy::object);
    if (groups.size() > 1) {
      const std::vector<bool> is_val =
          select_fold(dataset, merge_copies(dataset, groups, 2), 0, kHoldoutFoldCount);
      return partition_dataset(std::move(dataset), is_val);
    }
    dataset.problems.push_back(
        {dataset.source,
         missing_ids.value_or("all images show one object") +
             ", so validation is held out by image, and may contain objects seen in training"});
  }
  const std::vector<bool> is_val = select_lowest_hashes(dataset);
  return partition_dataset(std::move(dataset), is_val);
}

}  // namespace falconet
