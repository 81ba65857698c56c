#include "falconet/train/evaluation/evaluate.h"
#include "falconet/train/inference/detection_limit.h"
#include "tests/support/data_fixtures.h"
#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

/// One image with `object_count` disjoint boxes, in rows of 25.
Dataset make_grid_dataset(int object_count) {
  constexpr ImageSize kSize{256, 256};
  ImageRecord image{.file_name = "grid.png",
                    .size = kSize,
                    .pixels = std::make_shared<Image>(make_noise_image(kSize))};
  for (int i = 0; i < object_count; ++i) {
    const auto [row, column] = std::div(i, 25);
    image.annotations.push_back(
        make_filled_box({10.0 * column, 10.0 * row, 10.0 * column + 8, 10.0 * row + 8}, kSize));
  }
  return {.categories = {{1, "cell"}}, .images = {image}};
}

/// One exact prediction per object, with scores that descend from 0.9 in steps of 0.001.
std::vector<Prediction> make_exact_predictions(const ImageRecord& image) {
  std::vector<Prediction> predictions;
  predictions.reserve(image.annotations.size());
  for (const Annotation& annotation : image.annotations) {
    predictions.push_back({0, 0.9 - 0.001 * static_cast<double>(predictions.size()), annotation.box,
                           to_rle(*annotation.segmentation, image.size)});
  }
  return predictions;
}

TEST_CASE("the metric's limit and the F1 threshold follow an image with 500 objects") {
  const Dataset dataset = make_grid_dataset(500);
  const std::vector<std::vector<Prediction>> predictions{make_exact_predictions(dataset.images[0])};
  const auto evaluator = match_predictions(dataset, predictions, Task::masks);
  const Scores scores = evaluator->compute_metrics();
  CHECK(scores.bbox->ap == 1);
  CHECK(scores.segm->ap == 1);
  CHECK(scores.bbox->ar100 == 1);
  CHECK(scores.bbox->ar10 == 0.02);
  CHECK(parse_scores(scores.json()).segm->max_detections == 1000);
  CHECK(scores.summary().contains("at most 1000 detections"));
  CHECK(format_score_tables(scores).contains("Boxes, at most 1000 detections"));

  const ErrorAnalysis analysis = analyze_errors(*evaluator, 0.5);
  CHECK(analysis.total_counts.true_positives == 500);
  CHECK(analysis.threshold == doctest::Approx(0.401));
}

TEST_CASE("the metric keeps COCO's limit for 100 objects and a crowd region") {
  Dataset dataset = make_grid_dataset(100);
  std::vector<Prediction> predictions = make_exact_predictions(dataset.images[0]);
  dataset.images[0].annotations.push_back({.box = {0, 200, 50, 250}, .crowd = true, .area = 2500});
  // The false positive displaces the last true positive.
  predictions.push_back({0, 0.95, {100, 200, 108, 208}});
  const Scores scores = compute_scores(dataset, {predictions});
  CHECK(scores.bbox->ar100 == 0.99);
  CHECK_FALSE(scores.json().contains("max_detections"));
}

TEST_CASE("every preset that detects objects raises its limits for dense images only") {
  const std::map<std::string, int> expected_minimums{
      {"detect.max_detections", 1000}, {"detect.candidates", 10000}, {"refine.poses", 2000},
      {"rpn.test_before_nms", 6000},   {"rpn.test_after_nms", 2000}, {"rpn.train_before_nms", 4000},
      {"rpn.train_after_nms", 2000}};
  for (const Family& family : get_families()) {
    if (family.name == "grasp") continue;
    for (const std::string& preset : family.presets) {
      INFO(family.name, " ", preset);
      const Plan plan(SettingTexts{{"model", family.name}, {"preset", preset}});
      const SettingTexts sparse = plan.blueprint.adapt({.max_object_count = 100});
      const SettingTexts dense = plan.with(plan.blueprint.adapt({.max_object_count = 500})).model;
      for (const auto& minimum : expected_minimums) {
        CHECK_FALSE(sparse.contains(minimum.first));
        if (!dense.contains(minimum.first)) continue;
        CHECK(std::stoi(dense.at(minimum.first)) ==
              std::max(minimum.second, std::stoi(plan.model.at(minimum.first))));
      }
      CHECK(plan.blueprint.adapt({.max_object_count = 1'000'000}).at("detect.max_detections") ==
            "100000");
    }
  }
}

TEST_CASE("a dense validation image raises the limit, unless the user sets it") {
  const Splits data{make_grid_dataset(3), make_grid_dataset(101)};
  const Plan plan = make_tiny_config("yolo");
  CHECK(plan.adapted_to(data).model.at("detect.max_detections") == "300");
  CHECK(plan.with({{"detect.max_detections", "7"}})
            .adapted_to(data)
            .model.at("detect.max_detections") == "7");
}

TEST_CASE("fine-tuning on dense images does not inherit the initial model's limits") {
  const TemporaryDirectory directory;
  const Dataset dataset = make_grid_dataset(150);
  Detector(make_tiny_config("yolo").model, dataset.categories)
      .save(directory / "sparse.safetensors");
  const Plan plan = make_tiny_config(
      "yolo", {{"train.steps", "1"}, {"train.weights", directory / "sparse.safetensors"}});
  const TrainingResult result = train(plan, {dataset, dataset}, directory / "run");
  CHECK(find_detection_limit(Detector::load(result.best_model).settings()) == 300);
}

}  // namespace
}  // namespace falconet
