#include "falconet/data/datasets/categories.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/io/input.h"

namespace falconet {
namespace {

std::string format_category_names(std::span<const Category> categories) {
  std::string names;
  for (const Category& category : categories) {
    names += (names.empty() ? "" : ", ") + category.name;
  }
  return truncate_text(names, 1000);
}

class IdAllocator {
 public:
  /// Reserves the ids of `items`.
  template <class Item>
  explicit IdAllocator(const std::vector<Item>& items) {
    for (const Item& item : items) used_ids_.insert(item.id);
  }

  /// Returns `id` if it is unused, and otherwise the lowest unused id.
  Index allocate(Index id) {
    while (!used_ids_.insert(id).second) id = next_id_++;
    return id;
  }

 private:
  std::unordered_set<Index> used_ids_;
  Index next_id_ = 1;
};

/// Makes the labels index `reference`, followed by the categories that `reference` lacks.
void remap_labels(Dataset& dataset, const std::vector<Category>& reference) {
  if (dataset.categories == reference) return;
  std::vector<Category> categories = reference;
  IdAllocator ids(reference);
  std::vector<int> new_labels;
  for (const Category& category : dataset.categories) {
    const std::optional<int> label = find_label(reference, category);
    new_labels.push_back(label.value_or(categories.size()));
    if (!label) categories.push_back({ids.allocate(category.id), category.name, category.skeleton});
  }
  remap_keypoints(dataset, new_labels, categories);
  for (ImageRecord& image : dataset.images) {
    for (Annotation& annotation : image.annotations) {
      annotation.label = new_labels[annotation.label];
    }
  }
  dataset.categories = std::move(categories);
}

}  // namespace

void match_categories(Dataset& dataset, const std::vector<Category>& model_categories) {
  const auto is_known = [&](const Category& category) {
    return find_label(model_categories, category).has_value();
  };
  require(std::ranges::any_of(dataset.categories, is_known),
          "{}: none of the dataset's classes ({}) matches one of the model's ({})",
          dataset.source.string(), format_category_names(dataset.categories),
          format_category_names(model_categories));
  remap_labels(dataset, model_categories);
  const auto unknown_categories = std::span(dataset.categories).subspan(model_categories.size());
  if (unknown_categories.empty()) return;
  dataset.problems.push_back(
      {dataset.source, "the model lacks these classes, so their instances are false negatives: " +
                           format_category_names(unknown_categories)});
  drop_unmatched_keypoints(dataset, model_categories.size());
}

void merge_equivalent_categories(Dataset& dataset) {
  std::vector<Category> categories;
  std::unordered_map<std::string, std::string> first_spellings;  // By normalized name.
  for (const Category& category : dataset.categories) {
    const std::string& first_spelling =
        first_spellings.emplace(normalize_class_name(category.name), category.name).first->second;
    if (category.name == first_spelling) {
      categories.push_back(category);
      continue;
    }
    dataset.problems.push_back(
        {dataset.source,
         fmt::format(R"(the classes "{}" and "{}" differ only in their Unicode form; merged)",
                     truncate_text(first_spelling), truncate_text(category.name))});
  }
  if (categories.size() == dataset.categories.size()) return;
  copy_missing_skeletons(dataset.categories, categories);
  remap_labels(dataset, categories);
}

void merge_categories(Dataset& first, Dataset& second) {
  copy_missing_skeletons(second.categories, first.categories);
  remap_labels(second, first.categories);
  first.categories = second.categories;
}

void append_dataset(Dataset& dataset, Dataset other) {
  merge_categories(dataset, other);
  IdAllocator ids(dataset.images);
  for (ImageRecord& image : other.images) {
    image.id = ids.allocate(image.id);
    dataset.images.push_back(std::move(image));
  }
  dataset.problems.append_range(other.problems);
}

}  // namespace falconet
