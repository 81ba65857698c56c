#include "falconet/data/formats/coco/coco_results.h"

#include <nlohmann/json.hpp>

#include "falconet/data/formats/annotations.h"
#include "falconet/data/formats/coco/result_ids.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/json/json.h"
#include "falconet/data/predictions/handler.h"

namespace falconet {
namespace {

std::vector<std::vector<Prediction>> parse_result_rows(JsonDocument& json, const Dataset& dataset) {
  const std::map<std::string, JsonDocument::Rows> lists = json.split_arrays({"results"});
  require(lists.contains("results"), "results must be an array");
  const JsonDocument::Rows& rows = lists.at("results");

  ResultIds ids;
  // pycocotools takes every area from the mask if the first row has no bbox.
  std::optional<bool> area_from_mask;
  json.for_each(rows, "results", [&](const JsonValue& row) {
    if (!area_from_mask) area_from_mask = !row.find("bbox");
    ids.add_row(row);
  });

  const ResultImageLookup lookup(dataset, ids);
  const std::vector<Category> categories = renumber_categories(dataset, ids, lookup.uses_stems());
  const PredictionHandler& handler = get_prediction_handler(dataset);
  std::vector<std::vector<Prediction>> predictions(dataset.images.size());
  bool has_known_image = false;
  bool has_known_class = false;
  json.for_each(rows, "results", [&](const JsonValue& row) {
    const std::optional<Index> image_index = lookup.find_image_index(row);
    if (!image_index) return;
    has_known_image = true;
    std::optional<Prediction> prediction =
        handler.parse_row(row, dataset.images[*image_index], categories, *area_from_mask);
    if (!prediction) return;
    has_known_class = true;
    predictions[*image_index].push_back(std::move(*prediction));
  });
  if (rows.empty() || has_known_class) return predictions;
  require(!has_known_image, "no row matches a class of {}", dataset.source.string());
  fail("no row matches an image of {}; the rows have file names such as \"{}\"",
       dataset.source.string(), ids.get_example_name());
}

}  // namespace

std::string format_result_row(const std::string& file_name, const Prediction& prediction,
                              const Category& category) {
  nlohmann::json row = get_prediction_handler(prediction).make_row(prediction, category);
  row["file_name"] = file_name;
  row["score"] = prediction.score;
  return row.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void write_predictions(const Path& path, const std::vector<ImagePredictions>& images,
                       const std::vector<Category>& categories) {
  std::string text = "[";
  for (const ImagePredictions& image : images) {
    for (const Prediction& prediction : image.predictions) {
      text += text.size() == 1 ? "\n" : ",\n";
      text += format_result_row(image.file_name, prediction, get_category(prediction, categories));
    }
  }
  write_file(path, text + "\n]\n");
}

std::vector<std::vector<Prediction>> read_predictions(const Path& path, const Dataset& dataset) {
  JsonDocument json = JsonDocument::read(path);
  return with_error_context(path.string(), [&] { return parse_result_rows(json, dataset); });
}

}  // namespace falconet
