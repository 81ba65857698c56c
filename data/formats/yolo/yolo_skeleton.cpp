#include "falconet/data/formats/yolo/yolo_skeleton.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/io/input.h"

namespace falconet {
namespace {

/// True for a word for a person, and for class_N, which is the name of an unnamed class.
bool may_be_person(const Category& category) {
  static const std::set<std::string_view> kWords{
      "athlete", "child",  "class",   "human",  "humans", "man",   "pedestrian",
      "people",  "person", "persons", "player", "woman",  "worker"};
  const std::string name = to_lower(category.name);
  return std::ranges::any_of(split_words(name, " _-"),
                             [](std::string_view word) { return kWords.contains(word); });
}

Skeleton make_numbered_flip_skeleton(Index keypoint_count, const std::vector<int>& flip_indices) {
  Skeleton skeleton = make_numbered_skeleton(keypoint_count);
  if (!is_valid_flip(flip_indices, keypoint_count)) return skeleton;
  for (const auto [left, right] : std::views::enumerate(flip_indices)) {
    if (right <= left) continue;
    skeleton.names[right] = "right_" + skeleton.names[left];
    skeleton.names[left].insert(0, "left_");
  }
  return skeleton;
}

}  // namespace

bool is_valid_flip(const std::vector<int>& flip_indices, Index keypoint_count) {
  return std::ssize(flip_indices) == keypoint_count &&
         std::ranges::all_of(std::views::iota(Index{0}, keypoint_count), [&](Index i) {
           const int partner = flip_indices[i];
           return partner >= 0 && partner < keypoint_count && flip_indices[partner] == i;
         });
}

Skeleton make_named_skeleton(std::vector<std::string> names, const std::vector<int>& flip_indices) {
  // Exporters write the identity if they do not know the pairs, so it does not override the names.
  if (!std::ranges::is_sorted(flip_indices)) {
    const std::optional<std::vector<int>> named_indices = get_flip_indices(names);
    for (const auto [left, right] : std::views::enumerate(flip_indices)) {
      if (right <= left || (named_indices && (*named_indices)[left] == right)) continue;
      const std::string pair_name = names[left] + '/' + names[right];
      names[left] = "left_" + pair_name;
      names[right] = "right_" + pair_name;
    }
    // The remaining names may state a side that contradicts `flip_indices`.
    if (get_flip_indices(names) != flip_indices) {
      return make_numbered_flip_skeleton(std::ssize(names), flip_indices);
    }
  }
  return names == get_coco_skeleton().names ? get_coco_skeleton() : make_skeleton(std::move(names));
}

Skeleton make_unnamed_skeleton(Index keypoint_count, const std::vector<int>& flip_indices,
                               const std::vector<Category>& categories) {
  const Skeleton& coco = get_coco_skeleton();
  const bool is_coco = keypoint_count == std::ssize(coco.names) &&
                       (flip_indices.empty() ? std::ranges::any_of(categories, may_be_person)
                                             : get_flip_indices(coco.names) == flip_indices);
  return is_coco ? coco : make_numbered_flip_skeleton(keypoint_count, flip_indices);
}

}  // namespace falconet
