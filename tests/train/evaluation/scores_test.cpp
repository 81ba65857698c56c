#include "falconet/train/evaluation/scores.h"

#include "falconet/train/evaluation/evaluate.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("keypoint AP is the primary metric of a keypoint model, even without predictions") {
  constexpr Box kBox{0, 0, 10, 10};
  const Annotation cat{.box = kBox, .area = 50, .pose = {{{5, 5}}}};
  const Dataset dataset{.categories = {{1, "cat", {{"nose"}, {}, {0.5}}}, {2, "dog"}},
                        .images = {{.annotations = {cat}}}};
  const Scores scores = compute_scores(dataset, {{{.box = kBox, .joints = {{{10, 5}}}}}});
  CHECK(scores.headline() == doctest::Approx(0.6));
  CHECK(scores.summary() == "box AP 1.000 (AP50 1.000), keypoint AP 0.600 (AP50 1.000)");
  CHECK(scores.json().contains(R"("ar50":1.0)"));
  CHECK_FALSE(compute_scores(dataset, {{{.box = kBox}}}).keypoints.has_value());
  CHECK(compute_scores(dataset, std::vector<std::vector<Prediction>>(1), Task::keypoints)
            .keypoints.value()
            .ap == 0);
}

TEST_CASE("parse_scores inverts Scores::json") {
  const Scores scores{
      .bbox = CocoScores{.ap = 0.25, .ap50 = 0.5, .per_class = {{"cat", 0.25, 0.5}}},
      .keypoints = CocoScores{.ap = 0.125, .ar20 = 0.75, .kind = IouKind::keypoints}};
  const Scores parsed = parse_scores(scores.json());
  CHECK(parsed.json() == scores.json());
  CHECK(parsed.keypoints.value().ar20 == 0.75);
  CHECK_FALSE(parsed.segm.has_value());
  CHECK(parse_scores(R"({"step":3,"grasp":{"accuracy":0.5}})").grasp == 0.5);
  CHECK_ERROR(parse_scores(R"({"bbox":{}})"), "malformed scores");
}

TEST_CASE("list_summary_metrics and format_score_tables name each metric") {
  using NamedValues = std::vector<std::pair<std::string, double>>;
  const Scores masks{.segm = CocoScores{.ap = 0.25, .ap50 = 0.5, .kind = IouKind::mask}};
  CHECK(list_summary_metrics(masks) == NamedValues{{"mask AP", 0.25}, {"mask AP50", 0.5}});
  CHECK(format_score_tables(masks).starts_with(
      "Masks\n  ap         0.2500\n  ap50       0.5000\n  ap75       -\n"));
  const Scores grasps{.grasp = 0.75};
  CHECK(list_summary_metrics(grasps) == NamedValues{{"grasp accuracy", 0.75}});
  CHECK(format_score_tables(grasps) == "grasp accuracy 0.750\n");
}

}  // namespace
}  // namespace falconet
