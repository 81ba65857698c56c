// YOLO: one text file of normalized coordinates per image.
#include <algorithm>
#include <ranges>

#include "falconet/data/formats/formats.h"
#include "falconet/data/formats/yolo/yolo_classes.h"
#include "falconet/data/formats/yolo/yolo_pairing.h"
#include "falconet/data/formats/yolo/yolo_skeleton.h"

namespace falconet {
namespace {

using RowsByImage = std::vector<std::vector<YoloRow>>;

/// For a dataset without kpt_shape. The rows are poses if most of those that are longer than a box
/// have the same number of (x, y, visibility) triplets.
KeypointLayout infer_dataset_layout(const RowsByImage& rows_by_image, const Source& source,
                                    YoloConfig& config) {
  std::map<Index, Index> votes_by_keypoint_count;
  std::set<std::size_t> row_lengths;
  Index long_row_count = 0;
  for (const std::vector<YoloRow>& rows : rows_by_image) {
    for (const YoloRow& row : rows) {
      if (row.values.size() <= 6) continue;
      ++long_row_count;
      row_lengths.insert(row.values.size());
      // A polygon along the image border also has 0s and 1s, but has an odd length and no 2.
      const bool is_not_polygon =
          row.values.size() % 2 == 0 || std::ranges::contains(row.values, 2);
      ++votes_by_keypoint_count[is_not_polygon ? infer_keypoint_layout(row).keypoint_count : 0];
    }
  }
  for (const auto& [keypoint_count, votes] : votes_by_keypoint_count) {
    if (keypoint_count > 0 && 2 * votes > long_row_count) return {.keypoint_count = keypoint_count};
  }
  constexpr std::size_t kOrientedBoxLength = 9;
  if (long_row_count > 2 && row_lengths.size() == 1 && !row_lengths.contains(kOrientedBoxLength)) {
    config.warnings.push_back(
        {source.path, fmt::format("all rows have {} numbers, and are read as polygons; if they are "
                                  "keypoints, set kpt_shape in a data.yaml",
                                  *row_lengths.begin())});
  }
  return {};
}

/// Drops invalid and duplicate rows with a warning. Throws if every row is invalid.
void add_yolo_annotations(LabeledImage& image, std::vector<YoloRow> rows, KeypointLayout layout,
                          const YoloClassList& classes) {
  image.record.size = read_image_size(image.record.path);
  std::set<std::vector<double>> valid_rows;
  Index duplicate_count = 0;
  Index invalid_count = 0;
  std::string first_error;
  for (YoloRow& row : rows) {
    try {
      Annotation annotation = convert_yolo_row(row, layout, image.record.size);
      const auto category = classes.categories.find(annotation.label);
      require(classes.categories.empty() || category != classes.categories.end(),
              "class index {} is not in the list of class names in {}", annotation.label,
              classes.file.native());
      if (!valid_rows.insert(std::move(row.values)).second) {
        ++duplicate_count;
        continue;
      }
      const std::string name =
          classes.categories.empty() ? make_class_name(annotation.label) : category->second.name;
      image.add_annotation(name, std::move(annotation));
    } catch (const Error& error) {
      if (invalid_count++ == 0) first_error = fmt::format("line {}: {}", row.line, error.what());
    }
  }
  if (duplicate_count > 0) {
    image.add_warning(fmt::format("dropped {} duplicate row(s)", duplicate_count));
  }
  if (invalid_count == 0) return;
  require(!valid_rows.empty(), "{}", first_error);
  image.add_warning(fmt::format("dropped {} of {} rows, the first at {}", invalid_count,
                                rows.size(), first_error));
}

/// The categories, whose ids are the class indices of the primary list. The classes that only other
/// lists have follow. Without a list, each index that occurs becomes a category.
std::vector<Category> collect_categories(const std::vector<LabeledImage>& images,
                                         const YoloClasses& classes, const YoloConfig& config) {
  YoloClassList list = classes.get_primary_list();
  const bool has_list = !list.categories.empty();
  std::set<std::string> names;
  for (const auto& [class_index, category] : list.categories) names.insert(category.name);
  for (const LabeledImage& image : images) {
    if (image.skipped) continue;
    for (const auto [name, annotation] :
         std::views::zip(image.class_names, image.record.annotations)) {
      if (!names.insert(name).second) continue;
      list.add_category(has_list ? list.categories.rbegin()->first + 1 : annotation.label, name);
    }
  }
  auto categories = list.categories | std::views::values | std::ranges::to<std::vector>();
  const Skeleton unnamed_skeleton =
      make_unnamed_skeleton(config.layout.keypoint_count, config.flip_indices, categories);
  for (Category& category : categories) {
    if (category.skeleton.empty()) category.skeleton = unnamed_skeleton;
  }
  return categories;
}

bool may_be_yolo_source(const Source& source) {
  const auto has_label_file = [](const Path& image) {
    return !find_standard_label_file(image).empty();
  };
  return !source.filter_files({".yaml", ".yml"}).empty() ||
         std::ranges::any_of(source.images, has_label_file) ||
         (!source.images.empty() &&
          std::ranges::any_of(source.filter_files({".txt"}), may_be_yolo_labels));
}

}  // namespace

SplitData read_yolo(const Source& source) {
  if (!may_be_yolo_source(source)) return {};
  YoloConfig config = read_yolo_config(source);
  std::vector<LabeledImage> images = pair_yolo_files(source, config);
  if (images.empty()) {
    if (config.warnings.empty() || source.images.empty()) return {};
    // No label file has an image. The first warning becomes the cause in the error message.
    return {{Split::none, {.source = source.path, .problems = std::move(config.warnings)}}};
  }
  const YoloClasses classes(source, config);

  RowsByImage rows(images.size());
  read_in_parallel(images, [&](Index i) {
    if (!images[i].label_file.empty()) rows[i] = parse_yolo_rows(read_input(images[i].label_file));
  });
  if (config.layout.keypoint_count == 0) config.layout = infer_dataset_layout(rows, source, config);
  read_in_parallel(images, [&](Index i) {
    add_yolo_annotations(images[i], std::move(rows[i]), config.layout,
                         classes.find_list(images[i]));
  });

  std::vector<Category> categories = collect_categories(images, classes, config);
  SplitData data = build_splits(source, std::move(images), std::move(categories));
  for (const auto& [file, message] : config.warnings) add_warning(data, file, message);
  return data;
}

}  // namespace falconet
