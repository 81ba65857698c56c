// The fixtures have crowds, tied scores, all area ranges, a class without ground truth, and more
// detections than COCO's limits for one image.
#include "tests/regression/fixtures.h"

namespace falconet::regression {
namespace {

void check_coco_metrics(const std::string& name, const std::string& iou_type, size_t metric_count) {
  const std::string prefix = "pycocotools/" + name;
  const Dataset ground_truth =
      read_ground_truth(get_fixture_path(prefix + "-ground-truth.json"), {});
  const auto detections =
      read_predictions(get_fixture_path(prefix + "-detections.json"), ground_truth);
  const Json actual = Json::parse(compute_scores(ground_truth, detections).json()).at(iou_type);
  const Json expected = read_fixture(prefix + "-metrics.json").at(iou_type);
  REQUIRE(expected.size() == metric_count);
  for (const auto& metric : expected.items()) {
    INFO(metric.key());
    check_elements({actual.at(metric.key()).get<double>()}, {metric.value().get<double>()}, 1e-12);
  }
}

TEST_CASE("box AP and AR match pycocotools") { check_coco_metrics("instances", "bbox", 12); }
TEST_CASE("mask AP and AR match pycocotools") { check_coco_metrics("instances", "segm", 12); }
TEST_CASE("keypoint AP and AR match pycocotools") { check_coco_metrics("people", "keypoints", 10); }

}  // namespace
}  // namespace falconet::regression
