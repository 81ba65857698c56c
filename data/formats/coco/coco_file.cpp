#include "falconet/data/formats/coco/coco_file.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_map>

#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/datasets/tasks/keypoints.h"
#include "falconet/data/formats/annotations.h"
#include "falconet/data/formats/coco/coco_id.h"
#include "falconet/data/formats/coco/coco_shape.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

/// The row's `area` if it has one, else the mask area, else an estimate from the box.
double read_area(const JsonValue& row, const CocoShape& shape, ImageSize image_size) {
  if (const auto value = row.find("area")) return value->as_number();
  const bool can_rasterize =
      shape.segmentation &&
      (image_size.width > 0 || std::holds_alternative<Rle>(*shape.segmentation));
  if (can_rasterize) return static_cast<double>(area(to_rle(*shape.segmentation, image_size)));
  return std::abs(shape.box.area()) * (shape.pose.empty() ? 1 : kMaskToBoxAreaRatio);
}

/// Corrects the fields that mean something else in CVAT's export, which has an `attributes` object.
void apply_cvat_attributes(const JsonValue& attributes, Annotation& annotation) {
  if (annotation.segmentation) {
    // CVAT sets iscrowd on every RLE, such as a brush mask or an ellipse.
    if (std::holds_alternative<Rle>(*annotation.segmentation)) annotation.crowd = false;
    return;
  }
  // bbox is the box before its rotation. A `rotation` that is not a number is user-defined.
  const std::optional<JsonValue> rotation = attributes.find("rotation");
  if (!rotation || !(rotation->is_string() || rotation->is_number())) return;
  const double degrees =
      rotation->is_string() ? parse_number_or_nan(rotation->as_string()) : rotation->as_number();
  if (std::isfinite(degrees)) annotation.box = from_rotated_box(annotation.box, degrees).box;
}

/// Receives the rows of "categories", "images" and "annotations", in that order.
class CocoReader {
 public:
  CocoReader(const Path& file, Split default_split)
      : dataset_{.source = file}, default_split_(default_split) {}

  void add_category(const JsonValue& row) {
    const CocoId id = read_coco_id(row["id"]);
    std::string name(trim(row["name"].as_string()));
    if (name.empty()) name = row["id"].is_string() ? row["id"].as_string() : format_coco_id(id);
    const auto [entry, is_new] =
        category_by_id_.emplace(id, Category{0, name, read_coco_skeleton(row)});
    require(entry->second.name == name, "duplicate category id {}: \"{}\" and \"{}\"",
            format_coco_id(id), entry->second.name, name);
    if (is_new) category_ids_.push_back(id);
    const auto supercategory = row.find("supercategory");
    if (id != CocoId(0) && supercategory && supercategory->is_string()) {
      supercategories_.insert(supercategory->as_string());
    }
  }

  /// Call after the last add_category.
  void assign_labels() {
    std::map<Index, CocoId> sorted_ids;
    const std::vector<Index> integer_ids = assign_integer_ids(category_ids_);
    for (const auto [integer_id, id] : std::views::zip(integer_ids, category_ids_)) {
      sorted_ids.emplace(integer_id, id);
    }
    for (const auto& [integer_id, id] : sorted_ids) {
      label_by_id_[id] = static_cast<int>(dataset_.categories.size());
      dataset_.categories.emplace_back(std::move(category_by_id_.at(id))).id = integer_id;
    }
  }

  void add_image(const JsonValue& row) {
    const CocoId& id = image_ids_.emplace_back(read_coco_id(row["id"]));
    ImageRecord image;
    if (const auto* string_id = std::get_if<std::string>(&id)) image.string_id = *string_id;
    if (const auto name = row.find("file_name")) {
      image.file_name = normalize_slashes(name->as_string());
    }
    const auto read_dimension = [&](const char* key) {
      return row.find(key) ? row[key].as_integer() : 0;
    };
    if (read_dimension("width") != 0 && read_dimension("height") != 0) {
      image.size = validate_image_size(read_dimension("width"), read_dimension("height"));
    }
    require(image_index_by_id_.emplace(id, dataset_.images.size()).second, "duplicate image id {}",
            format_coco_id(id));
    locations_.push_back({.split = default_split_});
    if (const auto extension = row.find("falconet")) read_image_extension(*extension, image);
    dataset_.images.push_back(std::move(image));
  }

  void add_annotation(const JsonValue& row) {
    const std::optional<CocoId> image_id = row.find("image_id").transform(read_coco_id);
    if (!image_id) return warn("an annotation has no image_id; dropped");
    const auto image_entry = image_index_by_id_.find(*image_id);
    if (image_entry == image_index_by_id_.end()) {
      return warn("an annotation has the unknown image_id {}; dropped", format_coco_id(*image_id));
    }
    ImageRecord& image = dataset_.images[image_entry->second];
    const std::optional<CocoId> category_id = row.find("category_id").transform(read_coco_id);
    if (!category_id)
      return warn("an annotation of {} has no category_id; dropped", image.file_name);
    if (!label_by_id_.contains(*category_id)) {
      return warn("an annotation of {} has the unknown category_id {}; dropped", image.file_name,
                  format_coco_id(*category_id));
    }
    for (const TaskHandler* handler : get_task_handlers()) {
      if (handler->read_coco_extension(row, image)) return;
    }
    std::optional<CocoShape> shape = read_coco_shape(row, image.size);
    if (!shape) {
      return warn("an annotation of {} has no bbox and no segmentation; dropped", image.file_name);
    }
    if (shape->invalid_polygon_count > 0) {
      warn(
          "an annotation of {} has {} polygon(s) that are not 3 or more (x, y) pairs; those are "
          "dropped",
          image.file_name, shape->invalid_polygon_count);
    }
    const int label = label_by_id_[*category_id];
    if (const auto warning =
            match_keypoint_count(shape->pose, dataset_.categories[label].skeleton)) {
      warn("an annotation of {} {}", image.file_name, *warning);
    }
    image.annotations.push_back({.label = label,
                                 .box = shape->box,
                                 .crowd = row.get_flag("iscrowd"),
                                 .difficult = row.get_flag("difficult"),
                                 .area = read_area(row, *shape, image.size),
                                 .segmentation = std::move(shape->segmentation),
                                 .pose = std::move(shape->pose)});
    if (const auto attributes = row.find("attributes"); attributes && attributes->is_object()) {
      apply_cvat_attributes(*attributes, image.annotations.back());
    }
  }

  /// Resolves the image paths and groups the images by split.
  SplitData finish(const Source& source) && {
    drop_roboflow_project_category();
    std::vector<ImageRecord> images = std::exchange(dataset_.images, {});
    const std::vector<Index> integer_ids = assign_integer_ids(image_ids_);
    for (const auto [image, id, location] : std::views::zip(images, integer_ids, locations_)) {
      image.id = id;
      if (location.path) image.path = *location.path;
    }
    std::vector<Problem> warnings = std::exchange(dataset_.problems, {});
    warnings.append_range(locate_images(source, dataset_.source, images));
    SplitData data;
    for (const auto [image, location] : std::views::zip(images, locations_)) {
      data.try_emplace(location.split, dataset_).first->second.images.push_back(std::move(image));
    }
    if (data.empty()) data[default_split_] = dataset_;
    data.begin()->second.problems = warnings;
    return data;
  }

 private:
  struct ImageLocation {
    Split split;
    std::optional<Path> path;  ///< If set, overrides the search for the image file.
  };

  /// Reads an image's "falconet" object, in which write_coco stores what COCO has no field for.
  void read_image_extension(const JsonValue& extension, ImageRecord& image) {
    const auto read_path = [&](const char* key) -> std::optional<Path> {
      if (!extension.find(key)) return std::nullopt;
      return dataset_.source.parent_path() / extension[key].as_string();
    };
    ImageLocation& location = locations_.back();
    if (const auto name = extension.find("split"))
      location.split = parse_split_name(name->as_string());
    if (const auto path = read_path("path"); path && is_file(*path)) location.path = path;
    if (const auto object_id = extension.find("object")) image.object_id = object_id->as_string();
    image.depth_path = read_path("depth");
    image.cloud_path = read_path("cloud");
  }

  /// Roboflow exports the project name as category 0, which is the supercategory of the other
  /// categories and has no annotations.
  void drop_roboflow_project_category() {
    std::vector<Category>& categories = dataset_.categories;
    if (categories.empty() || categories[0].id != 0 ||
        !supercategories_.contains(categories[0].name)) {
      return;
    }
    for (const ImageRecord& image : dataset_.images) {
      if (std::ranges::contains(image.annotations, 0, &Annotation::label)) return;
    }
    categories.erase(categories.begin());
    for (ImageRecord& image : dataset_.images) {
      for (Annotation& annotation : image.annotations) --annotation.label;
    }
  }

  template <class... Args>
  void warn(fmt::format_string<const Args&...> message, const Args&... args) {
    dataset_.problems.push_back({dataset_.source, fmt::format(message, args...)});
  }

  Dataset dataset_;
  Split default_split_;
  std::vector<ImageLocation> locations_;  ///< One per image.
  std::vector<CocoId> image_ids_;
  std::vector<CocoId> category_ids_;  ///< In the file's order.
  std::unordered_map<CocoId, Category> category_by_id_;
  std::set<std::string> supercategories_;
  std::unordered_map<CocoId, int> label_by_id_;
  std::unordered_map<CocoId, std::size_t> image_index_by_id_;
};

}  // namespace

SplitData read_coco_file(const Source& source, const Path& file, Split default_split) {
  JsonDocument json = JsonDocument::read(file);
  return with_error_context(file.string(), [&] {
    auto arrays = json.split_arrays({"images", "annotations", "categories"});
    if (!arrays.contains("images") || !arrays.contains("categories")) return SplitData{};
    CocoReader reader(file, default_split);
    json.for_each(arrays["categories"], "categories",
                  [&](JsonValue row) { reader.add_category(row); });
    reader.assign_labels();
    json.for_each(arrays["images"], "images", [&](JsonValue row) { reader.add_image(row); });
    json.for_each(
        arrays["annotations"], "annotations", [&](JsonValue row) { reader.add_annotation(row); },
        "image_id");
    return std::move(reader).finish(source);
  });
}

}  // namespace falconet
