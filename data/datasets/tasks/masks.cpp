#include "falconet/data/datasets/tasks/masks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "falconet/core/base/text.h"
#include "falconet/data/datasets/alignment_transform.h"
#include "falconet/data/datasets/tasks/boxes.h"
#include "falconet/data/formats/annotations.h"
#include "falconet/data/io/json/json.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

class MaskTaskHandler final : public TaskHandler {
 public:
  bool has_ground_truth(const ImageRecord& image) const override {
    return std::ranges::any_of(image.annotations,
                               [](const Annotation& a) { return a.segmentation.has_value(); });
  }

  std::vector<Problem> find_training_issues(const Dataset& dataset) const override {
    if (!dataset.has_masks()) return {};
    Index missing_count = 0;
    std::string_view first_file;
    for (const ImageRecord& image : dataset.images) {
      for (const Annotation& annotation : image.annotations) {
        if (annotation.ignored() || annotation.segmentation) continue;
        if (missing_count++ == 0) first_file = image.file_name;
      }
    }
    if (missing_count == 0) return {};
    return {{dataset.source, fmt::format("{} instance(s) have a box but no mask, the first in {}; "
                                         "they are excluded from the mask loss",
                                         missing_count, first_file)}};
  }

  /// An RLE of another size than the annotated image is left for clean_field to check.
  void transform_labels(ImageRecord& image, const AlignmentTransform& transform) const override {
    for (Annotation& annotation : image.annotations) {
      if (!annotation.segmentation) continue;
      if (Rle* mask = std::get_if<Rle>(&*annotation.segmentation)) {
        if (mask->size == transform.source_size) *mask = transform.apply(*mask);
        continue;
      }
      for (Polygon& polygon : std::get<std::vector<Polygon>>(*annotation.segmentation)) {
        for (Point& vertex : polygon) vertex = transform.apply(vertex);
      }
    }
  }

  std::optional<std::string> clean_field(Annotation& annotation,
                                         ImageSize image_size) const override {
    if (!annotation.segmentation) return std::nullopt;
    if (const auto* polygons = std::get_if<std::vector<Polygon>>(&*annotation.segmentation)) {
      const auto is_normalized = [](Point p) { return looks_normalized({0, 0, p.x, p.y}); };
      if (annotation.box.area() <= 1 ||
          !std::ranges::all_of(std::views::join(*polygons), is_normalized)) {
        return std::nullopt;
      }
      annotation.segmentation.reset();
      return "has a polygon that appears to be normalized to [0, 1]; the mask is dropped";
    }
    const ImageSize mask_size = std::get<Rle>(*annotation.segmentation).size;
    if (mask_size == image_size) return std::nullopt;
    annotation.segmentation.reset();
    return fmt::format("has a {} x {} mask in a {} x {} image; the mask is dropped",
                       mask_size.width, mask_size.height, image_size.width, image_size.height);
  }

  std::string format_coco_field(const Annotation& annotation) const override {
    if (!annotation.segmentation) return {};
    if (const Rle* mask = std::get_if<Rle>(&*annotation.segmentation)) {
      return fmt::format(R"("segmentation":{{"size":[{},{}],"counts":{}}})", mask->size.height,
                         mask->size.width, quote_json(to_string(*mask)));
    }
    std::vector<std::string> polygons;
    for (const Polygon& polygon : std::get<std::vector<Polygon>>(*annotation.segmentation)) {
      std::vector<double> coordinates;
      for (const auto& [x, y] : polygon) coordinates.insert(coordinates.end(), {x, y});
      polygons.push_back(fmt::format("[{}]", fmt::join(coordinates, ",")));
    }
    return fmt::format(R"("segmentation":[{}])", join_strings(polygons, ","));
  }
};

Rle read_coco_rle(const JsonValue& rle) {
  const std::vector<JsonValue> shape = rle["size"].items();
  require(shape.size() == 2, "the RLE size must be [height, width], but has {} values",
          shape.size());
  const ImageSize size = validate_image_size(shape[1].as_integer(), shape[0].as_integer());
  const JsonValue counts = rle["counts"];
  if (counts.is_string()) return rle_from_string(size, counts.as_string());
  std::vector<Index> run_lengths;
  for (const JsonValue& count : counts.items()) run_lengths.push_back(count.as_integer());
  return rle_from_runs(size, run_lengths);
}

}  // namespace

const TaskHandler& get_mask_task_handler() {
  static const MaskTaskHandler kHandler;
  return kHandler;
}

std::optional<Segmentation> read_coco_segmentation(const JsonValue& segmentation,
                                                   int& invalid_polygon_count) {
  if (segmentation.is_object()) {
    if (segmentation.members().empty()) return std::nullopt;
    return read_coco_rle(segmentation);
  }
  require(segmentation.is_array(), "segmentation must be an RLE or an array of polygons");
  std::vector<JsonValue> arrays = segmentation.items();
  // Some exporters write a single polygon without the outer array.
  if (!arrays.empty() && !arrays.front().is_array()) arrays = {segmentation};
  std::vector<Polygon> polygons;
  for (const JsonValue& array : arrays) {
    const std::vector<double> coordinates = array.as_coordinates();
    if (coordinates.size() >= 6 && coordinates.size() % 2 == 0) {
      polygons.push_back(make_polygon(coordinates));
    } else if (!coordinates.empty()) {  // Box-only exports write [[]].
      ++invalid_polygon_count;
    }
  }
  if (polygons.empty()) return std::nullopt;
  return polygons;
}

}  // namespace falconet
