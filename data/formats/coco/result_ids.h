// How the rows of a result file identify images and classes. COCO's tools write the dataset's ids.
// Ultralytics writes the image's stem as image_id, and the class index, plus 1 in recent versions,
// as category_id. Both can be small integers, so the file as a whole decides.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

class JsonValue;

/// A row's reference to an image. At least one of `id` and `file_name` is not empty.
struct ResultImageKey {
  std::string id;  ///< Without leading zeros if it is a number.
  std::string file_name;

  auto operator<=>(const ResultImageKey&) const = default;
};

/// The distinct identifiers in a result file.
struct ResultIds {
  std::set<ResultImageKey> images;
  std::set<Index> category_ids;  ///< Of the rows without a class name.

  void add_row(const JsonValue& row);

  /// An image's name, for error messages. `images` must not be empty.
  std::string get_example_name() const;
};

/// Maps result rows to indices into Dataset::images.
class ResultImageLookup {
 public:
  ResultImageLookup(const Dataset& dataset, const ResultIds& ids);

  /// Empty for an unknown file_name. Throws for an unknown image_id without a file_name.
  std::optional<Index> find_image_index(const JsonValue& row) const;

  /// True if the rows' image_id is the image's stem, and not the dataset's id.
  bool uses_stems() const { return uses_stems_; }

 private:
  std::string source_;
  std::map<ResultImageKey, Index> index_by_key_;
  bool uses_stems_ = false;
};

/// The dataset's categories, with the ids that the rows use. Throws if that is ambiguous.
std::vector<Category> renumber_categories(const Dataset& dataset, const ResultIds& ids,
                                          bool uses_stems);

}  // namespace falconet
