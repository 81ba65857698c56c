#include "falconet/data/predictions/grasp_predictions.h"
#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("the report of every model is complete, and class names are escaped in HTML and JSON") {
  const std::string name = "<script>\"é";
  for (const Family& family : get_families()) {
    INFO(family.name);
    const TemporaryDirectory directory;
    const Plan plan = make_tiny_config(family.name, {{"train.steps", "2"}});
    Splits data = make_tiny_data(plan);
    const int label = data.val.has_grasps() ? 0 : data.val.images[0].annotations[0].label;
    data.train.categories[label].name = data.val.categories[label].name = name;
    data.val.images[0].file_name = "<script>\xff.png";
    data.train.problems.push_back({"<script>.png", "a <script> problem"});
    const TrainingResult result = train(plan, data, directory / "run");

    const std::string page = read_file(result.report);
    CHECK_FALSE(page.contains("<script"));
    CHECK_FALSE(page.contains("http:"));
    CHECK_FALSE(page.contains("nan,"));
    for (const std::string expected :
         {"&#60;script&#62;&#34;é", "Finished", "Loss terms", "Score threshold", "by class",
          "Confusion matrix", "Worst validation", "Best validation", "data:image/jpeg;base64,/9j/",
          "a &#60;script&#62; problem", "Time by phase", "train.lr"}) {
      CHECK_MESSAGE(page.contains(expected), expected);
    }
    CHECK(nlohmann::json::parse(read_file(directory / "run/split.json"))["classes"][label] == name);
    if (!data.val.has_grasps())
      CHECK(read_metrics(directory / "run").back()["bbox"]["per_class"].contains(name));
    CHECK(Detector::load(result.best_model).categories()[label].name == name);
  }
}

TEST_CASE("the saved model has the score threshold of its evaluation") {
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config("grasp", {{"train.steps", "2"}});
  Splits data = make_tiny_data(plan);
  // The ground truth is what a run with the same seed predicts, so every grasp is correct.
  const Detector reference = Detector::load(train(plan, data, directory / "reference").best_model);
  const auto predictions = predict_dataset(reference, data.val);
  double min_best_score = 1;
  for (size_t i = 0; i < predictions.size(); ++i) {
    const Prediction* best = find_best_grasp(predictions[i]);
    REQUIRE(best != nullptr);
    data.val.images[i].grasps = {*best->grasp};
    min_best_score = std::min(min_best_score, best->score);
  }
  CHECK(Detector::load(train(plan, data, directory / "run").best_model).shown_score() ==
        min_best_score);
  CHECK(min_best_score != plan.blueprint.shown_score);
}

}  // namespace
}  // namespace falconet
