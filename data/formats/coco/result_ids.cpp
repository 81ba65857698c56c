#include "falconet/data/formats/coco/result_ids.h"

#include <algorithm>
#include <ranges>

#include "falconet/data/datasets/file_names.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/json/json.h"

namespace falconet {
namespace {

/// Ultralytics writes the stem 000139 as the integer 139.
std::string normalize_result_id(std::string_view id) {
  if (id.empty() || id.find_first_not_of("0123456789") != id.npos) return std::string(id);
  return std::string(id.substr(std::min(id.find_first_not_of('0'), id.size() - 1)));
}

std::string get_stem_id(std::string_view file_name) {
  return normalize_result_id(split_file_name(file_name).stem);
}

ResultImageKey read_image_key(const JsonValue& row) {
  ResultImageKey key;
  if (const auto id = row.find("image_id")) {
    key.id =
        normalize_result_id(id->is_string() ? id->as_string() : std::to_string(id->as_integer()));
  }
  if (const auto name = row.find("file_name")) key.file_name = normalize_slashes(name->as_string());
  require(!key.id.empty() || !key.file_name.empty(), "has neither image_id nor file_name");
  return key;
}

using IndicesById = std::unordered_multimap<std::string, Index>;

/// A file name next to the id shows what the id is. Without file names, the ids are stems if they
/// all can be, unless the dataset's own ids fit too.
bool detect_stem_ids(const ResultIds& ids, const IndicesById& by_id, const IndicesById& by_stem,
                     bool has_own_ids) {
  auto keys = ids.images | std::views::filter([](const auto& key) { return !key.id.empty(); });
  const auto is_stem = [&](const ResultImageKey& key) {
    return key.file_name.empty() ? by_stem.contains(key.id) : key.id == get_stem_id(key.file_name);
  };
  const auto is_own_id = [&](const ResultImageKey& key) {
    return key.file_name.empty() && by_id.contains(key.id);
  };
  return !keys.empty() && std::ranges::all_of(keys, is_stem) &&
         !(has_own_ids && std::ranges::all_of(keys, is_own_id));
}

}  // namespace

void ResultIds::add_row(const JsonValue& row) {
  images.insert(read_image_key(row));
  const auto category_id = row.find("category_id");
  if (category_id && !category_id->is_string() && !row.find("category")) {
    category_ids.insert(category_id->as_integer());
  }
}

std::string ResultIds::get_example_name() const { return images.begin()->file_name; }

ResultImageLookup::ResultImageLookup(const Dataset& dataset, const ResultIds& ids)
    : source_(dataset.source) {
  IndicesById by_id, by_stem;
  for (const auto& [index, image] : std::views::enumerate(dataset.images)) {
    by_id.emplace(image.string_id.empty() ? std::to_string(image.id) : image.string_id, index);
    by_stem.emplace(get_stem_id(image.file_name), index);
  }
  // Other formats have no image ids, so their readers number the images.
  const bool has_own_ids = dataset.format == "coco" || dataset.format.empty();
  uses_stems_ = detect_stem_ids(ids, by_id, by_stem, has_own_ids);
  const auto is_by_name = [&](const ResultImageKey& key) {
    return !key.file_name.empty() && (uses_stems_ || !has_own_ids || !by_id.contains(key.id));
  };
  std::set<std::string> file_names;
  for (const ResultImageKey& key : ids.images) {
    if (is_by_name(key)) file_names.insert(key.file_name);
  }
  const std::map<std::string, Index> index_by_name = match_file_names(file_names, dataset);
  for (const ResultImageKey& key : ids.images) {
    if (is_by_name(key)) {
      const auto match = index_by_name.find(key.file_name);
      if (match != index_by_name.end()) index_by_key_[key] = match->second;
      continue;
    }
    const auto [first, last] = (uses_stems_ ? by_stem : by_id).equal_range(key.id);
    if (first == last) continue;
    if (std::next(first) != last) {
      fail("image_id {} is ambiguous: it could be {} or {}", truncate_text(key.id),
           dataset.images[first->second].file_name,
           dataset.images[std::next(first)->second].file_name);
    }
    index_by_key_[key] = first->second;
  }
}

std::optional<Index> ResultImageLookup::find_image_index(const JsonValue& row) const {
  const ResultImageKey key = read_image_key(row);
  const auto match = index_by_key_.find(key);
  if (match != index_by_key_.end()) return match->second;
  require(!key.file_name.empty(), "{} has no image with id {}", source_, truncate_text(key.id));
  return std::nullopt;
}

std::vector<Category> renumber_categories(const Dataset& dataset, const ResultIds& ids,
                                          bool uses_stems) {
  std::vector<Category> categories = dataset.categories;
  if (!uses_stems || dataset.format != "yolo" || categories.empty() || ids.category_ids.empty() ||
      *ids.category_ids.begin() <= 0) {
    return categories;
  }
  const auto is_class_index = [&](Index id) {
    return std::ranges::contains(categories, id, &Category::id);
  };
  const bool fits_zero_based = std::ranges::all_of(ids.category_ids, is_class_index);
  const bool fits_one_based =
      std::ranges::all_of(ids.category_ids, [&](Index id) { return is_class_index(id - 1); });
  require(fits_zero_based != fits_one_based,
          "cannot tell whether category_id, which ranges from {} to {}, is the class index of {} "
          "or the index plus 1; add each row's class name as \"category\"",
          *ids.category_ids.begin(), *ids.category_ids.rbegin(), dataset.source.string());
  for (Category& category : categories) category.id += fits_one_based ? 1 : 0;
  return categories;
}

}  // namespace falconet
