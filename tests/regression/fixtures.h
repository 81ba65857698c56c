// Access to the regression fixtures. tests/fixtures/README.md gives their provenance.
#pragma once

#include <falconet/falconet.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/common.h"

namespace falconet::regression {

using Json = nlohmann::json;

inline Path get_fixture_path(const Path& name) {
  return Path(FALCONET_SOURCE) / "tests/fixtures" / name;
}

inline Json read_fixture(const Path& name) {
  return Json::parse(read_file(get_fixture_path(name)));
}

/// The tiny models of models.json: one for each family, and two with alternative heads.
inline std::vector<std::string> get_model_names() {
  return {"faster-rcnn",        "mask-rcnn",     "yolo",  "pointset",
          "pointset-one-stage", "pointset-pose", "grasp", "grasp-direct"};
}

/// The plan that overfits the tiny model `name` to its dataset, without augmentation.
inline Plan make_overfit_plan(const std::string& name, const Json& overrides = Json::object()) {
  const Json config = read_fixture("models.json");
  Json settings = config.at("common");
  for (const Json& layer : {config.at("overfit"), config.at("models").at(name), overrides})
    settings.update(layer);
  const char* dataset = name.starts_with("grasp") ? "grasps" : "shapes/annotations.json";
  settings["data.train"] = settings["data.val"] = (get_fixture_path("datasets") / dataset).string();
  if (const std::string weights = settings.at("train.weights"); weights != "none")
    settings["train.weights"] = get_fixture_path(weights).string();
  return Plan(settings.get<SettingTexts>());
}

/// The rows of a run's metrics.jsonl that describe training steps.
inline std::vector<Json> read_step_metrics(const Path& run_directory) {
  std::vector<Json> rows;
  std::istringstream lines(read_file(run_directory / "metrics.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    if (Json row = Json::parse(line); row.contains("loss")) rows.push_back(std::move(row));
  }
  return rows;
}

/// Checks that a step has exactly the expected loss terms and positive count, and that each term is
/// within `relative_tolerance` of its expected value.
inline void check_step_losses(const Json& actual, const Json& expected, double relative_tolerance) {
  for (const auto& item : actual.items()) {
    if (item.key().starts_with("loss"))
      CHECK_MESSAGE(expected.contains(item.key()), "unexpected loss term ", item.key());
  }
  for (const auto& item : expected.items()) {
    const std::string& key = item.key();
    CAPTURE(key);
    const double expected_value = item.value();
    const double tolerance = key.starts_with("loss") ? relative_tolerance * expected_value : 0;
    const double actual_value = actual.at(key);
    CHECK_MESSAGE(std::abs(actual_value - expected_value) <= tolerance,
                  fmt::format("got {}, expected {}", actual_value, expected_value));
  }
}

/// Checks that each element is within the absolute `tolerance` of its expected value.
inline void check_elements(const std::vector<double>& actual, const std::vector<double>& expected,
                           double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    CHECK_MESSAGE(std::abs(actual[i] - expected[i]) <= tolerance,
                  fmt::format("element {}: got {}, expected {}", i, actual[i], expected[i]));
  }
}

}  // namespace falconet::regression
