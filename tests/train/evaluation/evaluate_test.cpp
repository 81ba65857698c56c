#include "falconet/train/evaluation/evaluate.h"

#include <malloc.h>

#include "tests/support/data_fixtures.h"
#include "tests/support/perturbed_model.h"
#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

/// Replaces the ground truth by every third prediction, so that the scores are not 0.
void label_with_predictions(Dataset& dataset, const Detector& detector) {
  for (ImageRecord& image : dataset.images) {
    const std::vector<Prediction> predictions = detector.predict(*image.pixels);
    image.annotations.clear();
    for (std::size_t i = 0; i < predictions.size(); i += 3) {
      const Prediction& prediction = predictions[i];
      image.annotations.push_back({.label = prediction.label,
                                   .box = prediction.box,
                                   .area = prediction.box.area(),
                                   .segmentation = *prediction.mask});
    }
  }
}

TEST_CASE("evaluation skips and names an unreadable image, and scores the others") {
  const TemporaryDirectory directory;
  const Detector detector = make_perturbed_model("mask-rcnn", {{"detect.max_detections", "9"}});
  Dataset dataset = generate_shapes(3, 64, 1);
  label_with_predictions(dataset, detector);
  const Scores expected = compute_scores(dataset, predict_dataset(detector, dataset));
  REQUIRE(expected.headline() > 0.1);
  const ConfusionMatrix expected_matrix =
      evaluate_and_analyze(detector, dataset).analysis.confusion_matrix;

  dataset.images.push_back({.path = directory.write("corrupt.png", "text"),
                            .size = {64, 64},
                            .annotations = dataset.images[0].annotations});
  const Evaluation evaluation = evaluate_and_analyze(detector, dataset);
  CHECK(evaluation.scores.json() == expected.json());
  CHECK(evaluation.analysis.confusion_matrix == expected_matrix);
  REQUIRE(evaluation.skipped_images.size() == 1);
  CHECK(evaluation.skipped_images[0].file == directory / "corrupt.png");
  CHECK_ERROR(evaluate(detector, dataset), "corrupt.png");
}

TEST_CASE("an evaluator retains no masks") {
  constexpr Index kImageCount = 50;
  constexpr ImageSize kSize{2000, 100};
  const Annotation object = make_filled_box({0, 10, 2000, 90}, kSize);
  const Dataset dataset{
      .categories = {{1, "bar"}},
      .images = std::vector<ImageRecord>(kImageCount, {.size = kSize, .annotations = {object}})};
  // Each mask has 4,000 runs.
  const std::vector<Prediction> predictions(
      20, {0, 0.5, object.box, to_rle(*object.segmentation, kSize)});
  const auto evaluator = make_evaluator(dataset, Task::masks);
  const auto count_heap_bytes = [] { return static_cast<Index>(mallinfo2().uordblks); };
  const Index initial_bytes = count_heap_bytes();
  for (Index i = 0; i < kImageCount; ++i) evaluator->process_image(i, predictions);
  CHECK(count_heap_bytes() - initial_bytes < 200 * kImageCount * std::ssize(predictions));
  CHECK(evaluator->compute_metrics().segm->ar100 == 1);
}

}  // namespace
}  // namespace falconet
