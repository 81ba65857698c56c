#include "falconet/data/predictions/prediction.h"

#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

constexpr ImageSize kOriginalSize{20, 10};

TEST_CASE("to_original_coordinates inverts the scale, clips boxes and pastes masks") {
  const Box box{2, 1, 12, 4};
  const std::vector<Prediction> predictions =
      to_original_coordinates({{1, 0.9, box, Mask{box, {2, 1}, {1, 0}}},
                               {0, 0.8, {11, 0, 15, 4}},
                               {0, 0.7, {NAN, 0, 5, 4}},
                               {0, NAN, box}},
                              {.scale = 0.5}, kOriginalSize);
  REQUIRE(predictions.size() == 1);
  CHECK(predictions[0].box == Box{4, 2, 20, 8});
  CHECK(predictions[0].mask == rasterize(Box{4, 2, 14, 8}, kOriginalSize));
}

TEST_CASE("to_original_coordinates rasterizes polygons at full size and transforms keypoints") {
  const Box box{0, 0, 5, 4};
  const Polygon triangle{{0, 0}, {5, 0}, {0, 4}};
  const std::vector<Prediction> predictions = to_original_coordinates(
      {{.box = box, .polygon = triangle, .pose = {{{1, 2}}, {{-3, 40}}}},
       {.box = box, .polygon = {{-1e30, 0}, {1e30, 0}, {1e30, 1}, {-1e30, 1}}},
       {.box = box, .polygon = {{NAN, 0}}},
       {.box = box, .pose = {{{INFINITY, 0}}}}},
      {.scale = 0.5, .origin = {1, 0}}, kOriginalSize);
  REQUIRE(predictions.size() == 2);
  CHECK(predictions[0].mask == rasterize({{{1, 0}, {11, 0}, {1, 8}}}, kOriginalSize));
  CHECK(predictions[0].joints == Pose{{{3, 4}}, {{-5, 80}}});
  CHECK(predictions[1].mask == rasterize(Box{0, 0, 20, 2}, kOriginalSize));
}

TEST_CASE("flipping a detection flips its mask grid") {
  const Box box{0, 0, 2, 2};
  const auto transform_mask_values = [&](const AxisAlignedTransform& transform) {
    return transform_detections({{.box = box, .mask = Mask{box, {2, 2}, {1, 2, 3, 4}}}},
                                AffineTransform::from_axis_aligned(transform))[0]
        .mask.value()
        .values;
  };
  CHECK(transform_mask_values({{-1, 9}, {}}) == std::vector<float>{2, 1, 4, 3});
  CHECK(transform_mask_values({{}, {-1, 9}}) == std::vector<float>{3, 4, 1, 2});
  CHECK(transform_mask_values({{-1, 9}, {-1, 9}}) == std::vector<float>{4, 3, 2, 1});
}

}  // namespace
}  // namespace falconet
