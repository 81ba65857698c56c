#include "falconet/train/inference/tta.h"

#include "falconet/data/synthetic/stick_figures.h"
#include "falconet/data/transforms/resample.h"
#include "falconet/train/inference/tta_merge.h"
#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

using doctest::Approx;

const std::vector<Category> kCategories{{1, "cat", {{"nose"}, {}, {0.5}}}, {2, "dog"}};
constexpr Box kBox{0, 0, 10, 10};

Image flip_horizontally(const Image& image) {
  const AffineTransform transform =
      AffineTransform::from_axis_aligned({{-1, 1.0 * image.size.width}, {}});
  return {image.size,
          resample_to_bytes<3>(image.rgb, image.size, transform, PixelRect::from_size(image.size))};
}

/// Merges two views with one detection each, weighted 3 to 1.
Detection merge_pair(Detection first, Detection second) {
  first.score = 0.75;
  second.score = 0.25;
  const std::vector<Detection> merged = merge_views({{second}, {first}}, kCategories);
  REQUIRE(merged.size() == 1);
  CHECK(merged[0].score == 0.5);
  return merged[0];
}

TEST_CASE("merge_views averages the geometry of one object, weighted by score") {
  CHECK(merge_pair({.box = kBox}, {.box = {0, 0, 14, 10}}).box == Box{0, 0, 11, 10});
  CHECK(merge_pair({.box = kBox, .mask = Mask{kBox, {2, 1}, {1, 0}}},
                   {.box = kBox, .mask = Mask{kBox, {2, 1}, {0, 0}}})
            .mask.value()
            .values == std::vector<float>{0.75, 0});
  CHECK(merge_pair({.box = kBox, .pose = {{{4, 4}}}}, {.box = kBox, .pose = {{{8, 4}}}}).pose ==
        Pose{{{5, 4}}});
  // The second polygon has a different first vertex and the opposite orientation.
  CHECK(merge_pair({.box = kBox, .polygon = {{0, 0}, {10, 0}, {10, 5}, {0, 10}}},
                   {.box = kBox, .polygon = {{12, 0}, {0, 0}, {0, 10}, {12, 10}}})
            .polygon == Polygon{{0, 0}, {10, 0}, {10.5, 5}, {0, 10}});
  check_near(merge_pair({.grasp = Grasp{5, 5, 8, 4, 178}}, {.grasp = Grasp{5, 5, 12, 4, 10}})
                 .grasp.value(),
             {5, 5, 9, 4, 1});
}

TEST_CASE("merge_views separates different classes, low overlaps and detections of one view") {
  const std::vector<Detection> merged = merge_views(
      {{{0, 0.9, kBox}, {0, 0.8, kBox}}, {{1, 0.6, kBox}, {0, 0.4, {6, 0, 16, 10}}}, {}},
      kCategories);
  REQUIRE(merged.size() == 4);
  CHECK(merged[0].score == Approx(0.3));
  CHECK(merge_views({{{.box = kBox, .pose = {{{0, 0}}}}}, {{.box = kBox, .pose = {{{9, 9}}}}}},
                    kCategories)
            .size() == 2);
}

TEST_CASE("with flip TTA, a flipped image gives flipped predictions") {
  const Detector detector(
      {{"model", "faster-rcnn"}, {"input.size", "64"}, {"backbone.width", "0.0625"}}, {{1, "cat"}});
  const Image image = make_noise_image({64, 40});
  const Image flipped_image = flip_horizontally(image);
  const TtaOptions options{.flip = true, .scales = {1, 2}};
  const std::vector<Prediction> predictions = predict(detector, {image}, options);
  const std::vector<Prediction> flipped_predictions = predict(detector, {flipped_image}, options);
  REQUIRE_FALSE(predictions.empty());
  REQUIRE(predictions.size() == flipped_predictions.size());
  const Box& box = flipped_predictions[0].box;
  CHECK(iou(predictions[0].box, {64 - box.x2, box.y1, 64 - box.x1, box.y2}) ==
        Approx(1).epsilon(1e-4));

  // Merging two identical views leaves the scores unchanged.
  const std::vector<Prediction> duplicated = predict(detector, {image}, {.scales = {1, 1}});
  CHECK(duplicated.at(0).score == Approx(detector.predict(image).at(0).score));
  CHECK_ERROR(predict(detector, {image}, {.scales = {NAN}}), "a scale is nan");
  CHECK_ERROR(predict(detector, {image}, {.scales = {}}), "there are 0 scales");
}

TEST_CASE("flip TTA swaps left and right keypoints, and requires such pairs") {
  const SettingTexts settings{{"model", "pointset-pose"},
                              {"input.size", "64"},
                              {"backbone.width", "0.0625"},
                              {"detect.min_score", "0"}};
  const Detector detector(settings, generate_figures(0, 64, 0).categories);
  const Image image = make_noise_image({64, 64});
  const Pose pose = predict(detector, {image}, {.flip = true}).at(0).joints;
  const Pose flipped_pose =
      predict(detector, {flip_horizontally(image)}, {.flip = true}).at(0).joints;
  REQUIRE(pose.size() == 13);
  for (int left = 1; left < 13; left += 2) {
    CHECK(pose[left].at.x == Approx(64 - flipped_pose[left + 1].at.x));
    CHECK(pose[left].at.y == Approx(flipped_pose[left + 1].at.y));
  }
  const Detector unpaired(settings, {kCategories[0]});
  CHECK_ERROR(predict(unpaired, {image}, {.flip = true}), "no left and right pairs");
}

}  // namespace
}  // namespace falconet
