#include "falconet/train/metrics/coco_ap.h"

#include "falconet/data/datasets/read.h"
#include "falconet/data/formats/coco/coco_results.h"
#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

using doctest::Approx;

constexpr ImageSize kImageSize{200, 200};
constexpr Box kLeftBox{0, 0, 10, 10};
constexpr Box kRightBox{50, 0, 60, 10};
constexpr Box kDisjointBox{100, 100, 110, 110};

CocoScores evaluate_image(const std::vector<Annotation>& ground_truth,
                          const std::vector<Prediction>& predictions, IouKind kind = IouKind::box) {
  const Dataset dataset{.categories = {{1, "cat", {{"nose"}, {}, {0.5}}}, {7, "dog"}, {90, "emu"}},
                        .images = {{.size = kImageSize, .annotations = ground_truth}}};
  return coco_scores(dataset, {predictions}, kind);
}

TEST_CASE("the ranking TP, FP, TP has precision 1 up to recall 0.5 and 2/3 above it") {
  const CocoScores scores = evaluate_image(
      {make_filled_box(kLeftBox, kImageSize), make_filled_box(kRightBox, kImageSize)},
      {{0, 0.7, kRightBox}, {0, 0.9, kLeftBox}, {0, 0.8, kLeftBox}});
  CHECK(scores.ap.value() == Approx((51 + 50 * 2.0 / 3) / 101));
  CHECK(scores.ap_small == scores.ap);
  CHECK_FALSE(scores.ap_medium.has_value());
  CHECK(scores.ar1 == 0.5);
  CHECK(scores.ar10 == 1);
  std::vector<double> expected_curve(51, 1);
  expected_curve.resize(101, 2.0 / 3);
  CHECK(scores.per_class.at(0).precision50 == expected_curve);
}

TEST_CASE("an IoU of 0.75 is a true positive at six of the ten thresholds") {
  const CocoScores scores =
      evaluate_image({make_filled_box(kLeftBox, kImageSize)}, {{0, 1, {0, 0, 10, 7.5}}});
  CHECK(scores.ap.value() == Approx(0.6));
  CHECK(scores.ap75 == 1);
}

TEST_CASE("a class without ground truth is excluded from mAP") {
  const CocoScores scores = evaluate_image(
      {make_filled_box(kLeftBox, kImageSize, 0), make_filled_box(kRightBox, kImageSize, 2)},
      {{0, 0.9, kLeftBox}, {1, 0.9, kRightBox}});
  CHECK(scores.ap == 0.5);
  REQUIRE(scores.per_class.size() == 2);
  CHECK(scores.per_class[1].name == "emu");
  CHECK(scores.per_class[1].ap50 == 0);
}

TEST_CASE("AP is 0 without predictions and undefined without ground truth") {
  CHECK(evaluate_image({make_filled_box(kLeftBox, kImageSize)}, {}, IouKind::mask).ap == 0);
  CHECK_FALSE(evaluate_image({}, {{0, 1, kLeftBox}}).ap.has_value());
  CHECK_ERROR(evaluate_image({}, {{3, 1, kLeftBox}}), "label 3, but there are 3 classes");
}

TEST_CASE("crowd and difficult annotations are ignored in AP") {
  const std::vector<Annotation> ground_truth{make_filled_box(kLeftBox, kImageSize),
                                             {.box = kRightBox, .difficult = true},
                                             {.box = {90, 90, 200, 200}, .crowd = true}};
  CHECK(evaluate_image(ground_truth, {{0, 0.1, kLeftBox}}).ap == 1);
  CHECK(
      evaluate_image(
          ground_truth,
          {{0, 0.9, kDisjointBox}, {0, 0.8, kDisjointBox}, {0, 0.7, kRightBox}, {0, 0.1, kLeftBox}})
          .ap == 1);
  CHECK(evaluate_image(ground_truth, {{0, 0.9, {51, 1, 53, 3}}, {0, 0.1, kLeftBox}}).ap == 0.5);
}

TEST_CASE("AP uses only the top 100 detections per image and class") {
  std::vector<Prediction> predictions(99, {0, 0.9, kDisjointBox});
  predictions.push_back({0, 0.1, kLeftBox});
  CHECK(evaluate_image({make_filled_box(kLeftBox, kImageSize)}, predictions).ap.value() ==
        Approx(0.01));
  predictions.push_back({0, 0.9, kDisjointBox});
  CHECK(evaluate_image({make_filled_box(kLeftBox, kImageSize)}, predictions).ap == 0);
}

TEST_CASE("mask AP uses pixel IoU, and rasterizes the box of a prediction without a mask") {
  const Prediction partial{0, 1, kLeftBox, rasterize(Box{0, 0, 5, 10}, kImageSize)};
  CHECK(evaluate_image({make_filled_box(kLeftBox, kImageSize)}, {partial}).ap == 1);
  CHECK(evaluate_image({make_filled_box(kLeftBox, kImageSize)}, {partial}, IouKind::mask)
            .ap.value() == Approx(0.1));
  CHECK(evaluate_image({make_filled_box(kLeftBox, kImageSize), {.box = kRightBox}},
                       {{0, 1, kLeftBox}}, IouKind::mask)
            .ap == 1);
}

TEST_CASE("keypoint AP matches by OKS and uses only the top 20 detections") {
  const auto make_prediction = [](double x, double score) {
    return Prediction{.score = score, .box = kLeftBox, .joints = {{{x, 5}}}};
  };
  const Annotation cat{.box = kLeftBox, .area = 50, .pose = {{{5, 5}}}};
  // OKS is exp(-25 / 100) = 0.78, a true positive at six thresholds.
  const CocoScores scores = evaluate_image({cat}, {make_prediction(10, 1)}, IouKind::keypoints);
  CHECK(scores.ap.value() == Approx(0.6));
  CHECK(scores.ar20.value() == Approx(0.6));
  CHECK(scores.ar75 == 1);

  // An annotation without keypoints makes one prediction ignored, up to one box width away.
  const Annotation no_keypoints{.box = kRightBox, .area = 1};
  CHECK(evaluate_image({cat, no_keypoints}, {make_prediction(69, 1), make_prediction(5, 0.1)},
                       IouKind::keypoints)
            .ap == 1);
  CHECK(evaluate_image({cat, no_keypoints}, {make_prediction(75, 1), make_prediction(5, 0.1)},
                       IouKind::keypoints)
            .ap == 0.5);
  CHECK(evaluate_image({cat, no_keypoints},
                       {make_prediction(69, 1), make_prediction(69, 1), make_prediction(5, 0.1)},
                       IouKind::keypoints)
            .ap == 0.5);

  std::vector<Prediction> predictions(20, make_prediction(150, 1));
  predictions.push_back(make_prediction(5, 0.1));
  CHECK(evaluate_image({cat}, predictions, IouKind::keypoints).ap == 0);
}

TEST_CASE("the 12 box and mask metrics equal those of pycocotools 2.0.11" *
          doctest::skip(get_real_data_directory().empty())) {
  const Path directory = get_real_data_directory() / "coco-eval";
  const Dataset ground_truth = read_ground_truth(directory / "instances_val2014_100.json", {});
  const auto check_metrics = [&](std::string_view results, IouKind kind,
                                 std::array<double, 12> expected) {
    const Path file = directory / fmt::format("instances_val2014_fake{}100_results.json", results);
    const CocoScores scores = coco_scores(ground_truth, read_predictions(file, ground_truth), kind);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      INFO(std::string(results), " ", std::string(get_metrics(kind)[i].name));
      CHECK(std::abs((scores.*get_metrics(kind)[i].value).value() - expected[i]) < 1e-6);
    }
  };
  check_metrics("bbox", IouKind::box,
                {0.504581, 0.696973, 0.572982, 0.585626, 0.519400, 0.501398, 0.386813, 0.593680,
                 0.595353, 0.639811, 0.566421, 0.564291});
  check_metrics("bbox", IouKind::mask,
                {0.132169, 0.348839, 0.074506, 0.167492, 0.111259, 0.169189, 0.125087, 0.180181,
                 0.181235, 0.195628, 0.133041, 0.218533});
  check_metrics("segm", IouKind::box,
                {0.482892, 0.696208, 0.540757, 0.525423, 0.499256, 0.508435, 0.372007, 0.568403,
                 0.570001, 0.591228, 0.556205, 0.554765});
  check_metrics("segm", IouKind::mask,
                {0.319545, 0.562288, 0.298927, 0.387374, 0.310183, 0.326934, 0.268230, 0.415449,
                 0.416839, 0.469450, 0.376759, 0.381472});
}

TEST_CASE("the 10 keypoint metrics equal those of pycocotools 2.0.11" *
          doctest::skip(get_real_data_directory().empty())) {
  const Path directory = get_real_data_directory() / "coco-eval/keypoints";
  const Dataset ground_truth = read_ground_truth(directory / "gt_dataset.json", {});
  const CocoScores scores =
      coco_scores(ground_truth, read_predictions(directory / "dt_dataset.json", ground_truth),
                  IouKind::keypoints);
  std::vector<double> values;
  values.reserve(get_metrics(scores.kind).size());
  for (const auto& [name, metric] : get_metrics(scores.kind))
    values.push_back((scores.*metric).value());
  check_close(values, {0.504884, 0.722772, 0.633663, 0.466337, 0.750495, 0.518182, 0.727273,
                       0.636364, 0.466667, 0.75});
}

}  // namespace
}  // namespace falconet
