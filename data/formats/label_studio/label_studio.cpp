// Label Studio's JSON and JSON-MIN exports: an array of tasks, each with an image URL and regions.
// Coordinates are percentages of the image size.
#include <algorithm>
#include <cmath>

#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/formats/annotations.h"
#include "falconet/data/formats/formats.h"
#include "falconet/data/formats/image_list.h"
#include "falconet/data/formats/label_studio/brush.h"
#include "falconet/data/formats/signatures.h"
#include "falconet/data/io/image.h"
#include "falconet/data/io/json/json.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

struct StudioRegion {
  JsonValue result;  ///< Has the id and the image size.
  JsonValue value;   ///< Has the geometry. In JSON-MIN it is the same object as `result`.
  std::vector<std::string> labels;
};

std::string get_optional_string(const JsonValue& object, std::string_view key) {
  const std::optional<JsonValue> value = object.find(key);
  return value ? value->as_string() : "";
}

/// The path in the first member of `data` that is the URL of an image. Its key is user-defined.
std::string find_image_path(const JsonValue& data) {
  constexpr std::string_view kLocalFilesQuery = "?d=";  // /data/local-files/?d=PATH
  for (const JsonValue& member : data.members()) {
    if (!member.is_string()) continue;
    std::string url = normalize_slashes(member.as_string());
    if (const std::size_t offset = url.find(kLocalFilesQuery); offset != url.npos) {
      url.erase(0, offset + kLocalFilesQuery.size());
    } else if (url.contains("://")) {
      url = url.substr(0, url.find('?'));
    }
    if (has_image_extension(url) || has_unsupported_image_extension(url)) return url;
  }
  fail("has no URL of an image file");
}

/// A <Labels> tag writes its labels to a second result with the id of the shape's result.
void add_result(const JsonValue& result, const JsonValue& value, std::vector<StudioRegion>& regions,
                std::map<std::string, std::size_t>& index_by_id) {
  if (!value.find("x") && !value.find("points") && !value.find("rle") &&
      !result.find("original_width")) {
    return;  // An image-level choice or text.
  }
  std::size_t index = regions.size();
  if (const std::string id = get_optional_string(result, "id"); !id.empty()) {
    index = index_by_id.emplace(id, index).first->second;
  }
  if (index == regions.size()) regions.push_back({result, value});
  for (const JsonValue& member : value.members()) {
    if (!member.key().ends_with("labels") || !member.is_array()) continue;
    for (const JsonValue& label : member.items()) {
      const std::string name(trim(label.as_string()));
      std::vector<std::string>& labels = regions[index].labels;
      if (!name.empty() && !std::ranges::contains(labels, name)) labels.push_back(name);
    }
  }
}

/// The annotation that is marked as ground truth, or else the last one that was not cancelled.
std::optional<JsonValue> select_annotation(const JsonValue& task, LabeledImage& image) {
  const auto array = task.find("annotations").or_else([&] { return task.find("completions"); });
  std::vector<JsonValue> annotations = array ? array->items() : std::vector<JsonValue>();
  std::erase_if(annotations, [](const JsonValue& item) { return item.get_flag("was_cancelled"); });
  if (annotations.empty()) return std::nullopt;
  for (const JsonValue& annotation : annotations) {
    if (annotation.get_flag("ground_truth")) return annotation;
  }
  if (annotations.size() > 1) {
    image.add_warning(fmt::format("{} has {} annotations; the last one is used",
                                  image.record.file_name, annotations.size()));
  }
  return annotations.back();
}

/// Returns nullopt if nobody has annotated the task. Predictions and drafts are not ground truth.
std::optional<std::vector<StudioRegion>> list_regions(const JsonValue& task, LabeledImage& image) {
  std::vector<StudioRegion> regions;
  std::map<std::string, std::size_t> index_by_id;
  if (task.find("data")) {
    const std::optional<JsonValue> annotation = select_annotation(task, image);
    if (!annotation) return std::nullopt;
    if (!annotation->find("result")) return regions;
    for (const JsonValue& result : (*annotation)["result"].items()) {
      if (const auto value = result.find("value")) add_result(result, *value, regions, index_by_id);
    }
    return regions;
  }
  if (!task.find("annotation_id")) return std::nullopt;
  for (const JsonValue& member : task.members()) {  // JSON-MIN has one array per labeling tag.
    if (!member.is_array()) continue;
    for (const JsonValue& item : member.items()) {
      if (item.is_object()) add_result(item, item, regions, index_by_id);
    }
  }
  return regions;
}

Point read_percent_point(const JsonValue& value, const char* x_key, const char* y_key,
                         ImageSize size) {
  return {value[x_key].as_coordinate() * size.width / 100,
          value[y_key].as_coordinate() * size.height / 100};
}

/// Returns nullopt for a region without an area, such as a keypoint.
std::optional<Annotation> read_region_shape(const JsonValue& value, ImageSize size) {
  if (const auto rle = value.find("rle")) {
    std::vector<std::uint8_t> bytes;
    for (const double byte : rle->as_coordinates()) {
      require_in_range("a byte of rle", byte, 0, 255);
      bytes.push_back(static_cast<std::uint8_t>(byte));
    }
    return from_mask(decode_brush_mask(bytes, size));
  }
  if (const auto points = value.find("points")) {
    Polygon vertices;
    for (const JsonValue& point : points->items()) {
      const std::vector<double> xy = point.as_coordinates();
      require(xy.size() == 2, "a point must be [x, y], but has {} values", xy.size());
      vertices.push_back({xy[0] * size.width / 100, xy[1] * size.height / 100});
    }
    return from_polygons({std::move(vertices)});
  }
  if (!value.find("radiusX") && !value.find("height")) return std::nullopt;
  // An ellipse's center or a rectangle's top-left corner. The shape rotates about it.
  const Point origin = read_percent_point(value, "x", "y", size);
  const double angle = value.find("rotation") ? to_radians(value["rotation"].as_coordinate()) : 0;
  if (value.find("radiusX")) {
    const Point radii = read_percent_point(value, "radiusX", "radiusY", size);
    return from_polygons({make_ellipse(origin, radii.x, radii.y, angle)});
  }
  const Point extent = read_percent_point(value, "width", "height", size);
  const Box box{origin.x, origin.y, origin.x + extent.x, origin.y + extent.y};
  return from_box(get_bounding_box(rotate_points(get_corners(box), origin, angle)));
}

/// The instance that is the keypoint's parent region, or else the only one whose box contains it.
Annotation* find_keypoint_owner(const StudioRegion& keypoint, Point point,
                                const std::map<std::string, std::size_t>& index_by_id,
                                std::vector<Annotation>& annotations) {
  const auto parent = index_by_id.find(get_optional_string(keypoint.result, "parentID"));
  if (parent != index_by_id.end()) return &annotations[parent->second];
  const auto has_point = [&](const Annotation& annotation) {
    return expand_to_include(annotation.box, point) == annotation.box;
  };
  if (std::ranges::count_if(annotations, has_point) != 1) return nullptr;
  return &*std::ranges::find_if(annotations, has_point);
}

void add_studio_regions(const std::vector<StudioRegion>& regions, KeypointNames& keypoint_names,
                        LabeledImage& image) {
  ImageRecord& record = image.record;
  const auto warn_dropped = [&](std::string_view cause) {
    image.add_warning(fmt::format("a region of {} {}; dropped", record.file_name, cause));
  };
  require(std::ssize(regions) <= kMaxInstancesPerImage, "exceeds the limit of {} regions per image",
          kMaxInstancesPerImage);
  std::map<std::string, std::size_t> index_by_id;
  std::vector<const StudioRegion*> keypoints;
  for (const StudioRegion& region : regions) {
    const ImageSize size = validate_image_size(region.result["original_width"].as_integer(),
                                               region.result["original_height"].as_integer());
    require(record.size == ImageSize{} || record.size == size,
            "the regions have different values of original_width or original_height");
    record.size = size;
    std::optional<Annotation> annotation = read_region_shape(region.value, size);
    if (!annotation && !region.value.find("x")) {
      warn_dropped("has an unsupported shape");
    } else if (region.labels.empty() &&
               get_optional_string(region.result, "type").ends_with("labels")) {
      warn_dropped("has no label");
    } else if (!annotation) {
      keypoints.push_back(&region);
    } else {
      if (const std::string id = get_optional_string(region.result, "id"); !id.empty()) {
        index_by_id[id] = record.annotations.size();
      }
      std::vector<std::string> labels = region.labels;
      std::ranges::sort(labels);
      image.add_annotation(labels.empty() ? "object" : join_strings(labels, "+"),
                           std::move(*annotation));
    }
  }
  for (const StudioRegion* keypoint : keypoints) {
    const Point point = read_percent_point(keypoint->value, "x", "y", record.size);
    Annotation* owner = find_keypoint_owner(*keypoint, point, index_by_id, record.annotations);
    if (owner == nullptr || keypoint->labels.empty()) {
      warn_dropped("is a keypoint without a label or a parent region");
      continue;
    }
    if (owner->pose.empty() && !owner->segmentation) owner->area *= kMaskToBoxAreaRatio;
    keypoint_names.set_keypoint(owner->pose, keypoint->labels[0], {point});
  }
}

std::vector<LabeledImage> parse_label_studio(JsonDocument& json, const Path& file,
                                             KeypointNames& keypoint_names) {
  std::vector<LabeledImage> images;
  const auto add_task = [&](JsonValue task) {
    LabeledImage image{file, {.file_name = find_image_path(task.find("data").value_or(task))}};
    if (const auto regions = list_regions(task, image)) {
      add_studio_regions(*regions, keypoint_names, image);
      images.push_back(std::move(image));
    }
  };
  if (auto arrays = json.split_arrays({"tasks"}); arrays.contains("tasks")) {
    json.for_each(arrays["tasks"], "tasks", add_task);
  } else {
    add_task(json.root());
  }
  return images;
}

}  // namespace

SplitData read_label_studio(const Source& source) {
  KeypointNames keypoint_names;
  const std::vector<Path> files = find_label_files(source, "label-studio", {".json"});
  SplitData data = read_image_lists(source, files, [&](const Path& file) {
    JsonDocument json = JsonDocument::read(file);
    return with_error_context(file.string(),
                              [&] { return parse_label_studio(json, file, keypoint_names); });
  });
  keypoint_names.assign_skeleton(data);
  return data;
}

}  // namespace falconet
