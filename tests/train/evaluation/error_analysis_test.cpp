#include "falconet/train/evaluation/error_analysis.h"

#include "falconet/train/evaluation/evaluate.h"
#include "falconet/train/report/evaluation_sections.h"
#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

Box make_square_box(double x) { return {x, 0, x + 10, 10}; }

ImageRecord make_blank_record(std::string file_name) {
  return {.file_name = std::move(file_name),
          .size = {100, 10},
          .pixels = std::make_shared<Image>(make_gray_image({100, 10}, 0))};
}

TEST_CASE("analyze_errors finds the best-F1 threshold and the confusion matrix of boxes") {
  Dataset dataset{.categories = {{1, "cat"}, {2, "dog"}},
                  .images = {make_blank_record("mixed.png"), make_blank_record("perfect.png")}};
  dataset.images[0].annotations = {
      {.label = 0, .box = make_square_box(0), .area = 100},
      {.label = 0, .box = make_square_box(20), .area = 100},
      {.label = 1, .box = make_square_box(40), .area = 100},
      {.label = 1, .box = make_square_box(80), .crowd = true, .area = 100}};
  dataset.images[1].annotations = {{.label = 1, .box = make_square_box(0), .area = 100}};
  const std::vector<std::vector<Prediction>> predictions{
      {{1, 0.95, make_square_box(80)},  // Ignored.
       {0, 0.9, make_square_box(0)},
       {1, 0.8, make_square_box(20)},  // Wrong class.
       {0, 0.7, make_square_box(60)},  // Background.
       {0, 0.2, make_square_box(0)}},  // Duplicate.
      {{1, 0.6, make_square_box(0)}}};
  // By descending threshold, F1 is 2/5, 2/6, 2/7, 4/8 and 4/9.
  Evaluation evaluation{match_predictions(dataset, predictions, Task::boxes)};
  evaluation.scores = evaluation.evaluator->compute_metrics();
  const ErrorAnalysis& analysis = evaluation.analysis = analyze_errors(*evaluation.evaluator, 0.5);
  CHECK(analysis.threshold == doctest::Approx(0.4));
  CHECK(analysis.total_counts.f1() == 0.5);
  CHECK(analysis.image_counts[0].false_negatives() == 2);
  CHECK(analysis.confusion_matrix ==
        ConfusionMatrix{{{0, 0}, 1}, {{0, 1}, 1}, {{1, 1}, 1}, {{1, -1}, 1}, {{-1, 0}, 1}});

  const std::string page = render_evaluation_sections(evaluation, [&](const ImageRecord& record) {
    return predictions[&record - dataset.images.data()];
  });
  CHECK(page.find("mixed.png: 1 true positive, 2 false positives, 2 false negatives") <
        page.find("Best validation"));
  CHECK(page.substr(page.find("Best validation"))
            .contains("perfect.png: 1 true positive, 0 false positives, 0 false negatives"));
  const std::vector<std::vector<Prediction>> no_predictions(2);
  CHECK(analyze_errors(*match_predictions(dataset, no_predictions, Task::boxes), 0.37).threshold ==
        0.37);
}

TEST_CASE("analyze_errors counts only the highest-scoring grasp of each image") {
  const Grasp target{50, 5, 8, 4, 0};
  const Grasp rotated{50, 5, 8, 4, 90};
  Dataset dataset{.categories = {make_grasp_category()},
                  .images = std::vector(3, make_blank_record("a.png"))};
  for (ImageRecord& image : dataset.images) image.grasps = {target};
  const std::vector<std::vector<Prediction>> predictions{
      {{.score = 0.9, .grasp = target}, {.score = 0.8, .grasp = rotated}},
      {{.score = 0.5, .grasp = target}},
      {{.score = 0.3, .grasp = rotated}, {.score = 0.2, .grasp = target}}};
  const ErrorAnalysis analysis =
      analyze_errors(*match_predictions(dataset, predictions, Task::grasps), 0.2);
  CHECK(analysis.threshold == doctest::Approx(0.4));
  CHECK(analysis.total_counts.f1() == doctest::Approx(0.8));
  CHECK(analysis.image_counts[2].false_positives == 1);
  CHECK(analysis.confusion_matrix == ConfusionMatrix{{{0, 0}, 2}, {{0, kBackgroundLabel}, 1}});
}

}  // namespace
}  // namespace falconet
