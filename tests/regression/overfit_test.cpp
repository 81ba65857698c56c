#include "tests/regression/fixtures.h"

namespace falconet::regression {
namespace {

/// The primary metric on the training images: grasp accuracy, or keypoint, mask or box mAP.
double train_and_evaluate(const Plan& plan) {
  const testing::TemporaryDirectory directory;
  const Splits data = plan.read_data();
  train(plan, data, directory / "run");
  return evaluate(Detector::load(directory / "run/last.safetensors"), data.train).headline();
}

void check_overfits(const std::string& name) {
  const Json untrained{{"train.steps", "1"}, {"train.lr", "1e-6"}};
  CHECK(train_and_evaluate(make_overfit_plan(name, untrained)) < 0.2);
  CHECK(train_and_evaluate(make_overfit_plan(name)) > 0.7);
}

TEST_CASE("Faster R-CNN overfits the boxes of four images") { check_overfits("faster-rcnn"); }
TEST_CASE("Mask R-CNN overfits the masks of four images") { check_overfits("mask-rcnn"); }
TEST_CASE("YOLO overfits the boxes of four images") { check_overfits("yolo"); }
TEST_CASE("PointSetNet overfits the masks of four images") { check_overfits("pointset"); }
TEST_CASE("PointSetPoseNet overfits the keypoints of four images") {
  check_overfits("pointset-pose");
}
TEST_CASE("GraspNet overfits the grasps of six images") { check_overfits("grasp"); }

}  // namespace
}  // namespace falconet::regression
