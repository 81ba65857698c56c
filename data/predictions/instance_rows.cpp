// InstanceHandler's rows of a COCO result file.
#include <nlohmann/json.hpp>
#include <ranges>

#include "falconet/data/formats/coco/coco_shape.h"
#include "falconet/data/predictions/instance_handler.h"

namespace falconet {
namespace {

std::optional<int> find_row_label(const JsonValue& row, const std::vector<Category>& categories) {
  if (const std::optional<JsonValue> name = row.find("category")) {
    const std::optional<JsonValue> id = row.find("category_id");
    return find_label(categories, {id ? id->as_integer() : 0, name->as_string()});
  }
  const auto category =
      std::ranges::find(categories, row["category_id"].as_integer(), &Category::id);
  if (category == categories.end()) return std::nullopt;
  return static_cast<int>(category - categories.begin());
}

/// Ignores each keypoint's third value, a visibility flag or confidence that OKS does not use.
std::vector<Point> parse_keypoint_positions(const JsonValue& row, const Category& category) {
  const std::optional<JsonValue> keypoints = row.find("keypoints");
  if (!keypoints || category.skeleton.empty()) return {};
  const std::vector<double> values = keypoints->as_coordinates();
  const std::size_t expected_count = 3 * category.skeleton.names.size();
  require(values.size() == expected_count,
          "keypoints must be {} numbers, three for each keypoint of {}, but has {}", expected_count,
          category.name, values.size());
  std::vector<Point> positions;
  for (const auto triple : values | std::views::chunk(3))
    positions.push_back({triple[0], triple[1]});
  return positions;
}

}  // namespace

nlohmann::json InstanceHandler::make_row(const Prediction& prediction,
                                         const Category& category) const {
  const Box& box = prediction.box;
  nlohmann::json row{{"category_id", category.id},
                     {"category", category.name},
                     {"bbox", {box.x1, box.y1, box.width(), box.height()}}};
  if (const std::optional<Rle>& mask = prediction.mask) {
    row["segmentation"] = {{"size", {mask->size.height, mask->size.width}},
                           {"counts", to_string(*mask)}};
  }
  for (const auto& [position, visibility] : prediction.joints) {
    nlohmann::json& values = row["keypoints"];
    values.push_back(position.x);
    values.push_back(position.y);
    values.push_back(static_cast<int>(visibility));
  }
  return row;
}

std::optional<Prediction> InstanceHandler::parse_row(const JsonValue& row,
                                                     const ImageRecord& record,
                                                     const std::vector<Category>& categories,
                                                     bool area_from_mask) const {
  const std::optional<int> label = find_row_label(row, categories);
  if (!label) return std::nullopt;
  const std::vector<Point> keypoints = parse_keypoint_positions(row, categories[*label]);
  const bool keypoints_only = !keypoints.empty() && !row.find("bbox") && !row.find("segmentation");
  const std::optional<CocoShape> shape =
      keypoints_only ? CocoShape{get_bounding_box(keypoints)} : read_coco_shape(row, record.size);
  if (!shape) fail("has neither bbox nor segmentation");

  Prediction prediction{*label, row["score"].as_number(), shape->box};
  for (const Point position : keypoints) prediction.joints.push_back({position});
  if (shape->segmentation) {
    const Rle& mask = prediction.mask.emplace(to_rle(*shape->segmentation, record.size));
    require(mask.size == record.size || record.size == ImageSize{},
            "the mask is {} x {}, but {} is {} x {}", mask.size.width, mask.size.height,
            record.file_name, record.size.width, record.size.height);
    if (area_from_mask) prediction.area = area(mask);
  }
  return prediction;
}

}  // namespace falconet
