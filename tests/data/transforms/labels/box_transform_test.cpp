#include "falconet/data/transforms/labels/box_transform.h"
#include "falconet/data/transforms/labels/mask_transform.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;
using doctest::Approx;

TEST_CASE("a rotated box bounds its mask, or else its inscribed ellipse and keypoints") {
  const ImageTransform rotation{AffineTransform::from_rotation(45, {50, 50}), {0, 0, 100, 100}};
  const auto rotate = [&](const Annotation& annotation) {
    const ImageRecord record{.size = {100, 100}, .annotations = {annotation}};
    return apply_label_transforms(record, rotation, BoxTransform({.images = {record}}, 0),
                                  MaskTransform(true, 8))
        .at(0)
        .value();
  };
  Annotation annotation{.box = {30, 40, 70, 60}};
  CHECK(rotate(annotation).box.width() == Approx(2 * std::sqrt((20 * 20 + 10 * 10) / 2)));
  annotation.pose = {{{70, 60}}};
  CHECK(rotate(annotation).box.y2 == Approx(50 + 30 / std::sqrt(2)));

  // The diamond becomes a square of side 20 sqrt(2).
  const Rle diamond = rasterize({{{50, 30}, {70, 50}, {50, 70}, {30, 50}}}, {100, 100});
  const Object object = rotate({.box = get_bounding_box(diamond), .segmentation = diamond});
  CHECK(iou(object.box, {35.86, 35.86, 64.14, 64.14}) > 0.9);
  CHECK(iou(paste_mask(object.mask.value(), {100, 100}), rasterize(object.box, {100, 100})) > 0.9);
}

TEST_CASE("a crop tightens boxes, ignores barely visible instances and drops invisible ones") {
  constexpr ImageSize kSize{40, 40};
  const std::vector<Polygon> l_shape{{{0, 0}, {30, 0}, {30, 30}, {26, 30}, {26, 10}, {0, 10}}};
  const ImageRecord record = make_in_memory_record(
      make_gray_image(kSize), {{.box = {0, 0, 30, 30}, .segmentation = l_shape},
                               make_filled_box({18, 0, 38, 10}, kSize),
                               make_filled_box({25, 0, 35, 10}, kSize),
                               {.box = {10, 20, 30, 30}},
                               {.box = {1, 1, 5, 5}, .difficult = true},
                               {.box = {1, 1, 1 + 1e-9, 5}}});
  const ImageTransform left_half{{}, {0, 0, 20, 40}, {20, 40}};
  std::vector<Object> objects;
  for (const auto& instance : apply_label_transforms(
           record, left_half, BoxTransform({.images = {record}}, 0), MaskTransform(true, 0))) {
    if (instance) objects.push_back(*instance);
  }
  REQUIRE(objects.size() == 4);
  CHECK(objects[0].box == Box{0, 0, 20, 10});
  CHECK_FALSE(objects[0].crowd);
  CHECK(objects[1].crowd);
  CHECK(objects[2].box == Box{10, 20, 20, 30});
  CHECK_FALSE((objects[2].crowd || objects[2].mask));
  CHECK(objects[3].crowd);
}

TEST_CASE("class weighting favors rare classes and keeps the mean weight at 1") {
  ImageRecord record = make_white_instance_record(rasterize(Box{4, 8, 20, 24}, {80, 40}));
  record.annotations.resize(5, record.annotations[0]);
  record.annotations[4].label = 1;
  const Dataset dataset{.images = {record}};
  const Batch batch = Loader(dataset, {{.image_size = 40}, {.balance = 0.5}, 1}).batch(0);
  // Class counts 4 and 1 give weights 1 and 2, whose mean over the instances is 6 / 5.
  CHECK(batch.samples[0].objects.at(0).weight == doctest::Approx(5.0 / 6));
  CHECK(batch.samples[0].objects.at(4).weight == doctest::Approx(10.0 / 6));
}

}  // namespace
}  // namespace falconet
