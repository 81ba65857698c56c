#include "falconet/data/loader/loader.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("a horizontal flip applies to pixels, boxes and masks") {
  const Dataset dataset{
      .images = {make_white_instance_record(rasterize(Box{4, 8, 20, 24}, {80, 40}))}};
  for (const int mini_mask_size : {0, 8}) {
    const Batch batch =
        Loader(dataset, {{.image_size = 40}, {.flip = 1}, 1, true, mini_mask_size}).batch(0);
    const Object& object = batch.samples[0].objects.at(0);
    CHECK(object.box == Box{30, 4, 38, 12});
    CHECK(get_red_value(batch, 33, 8) == doctest::Approx(1));
    CHECK(get_red_value(batch, 6, 8) == doctest::Approx(0));
    const Mask& mask = object.mask.value();
    CHECK(paste_mask(mask, {40, 20}) == rasterize(object.box, {40, 20}));
    CHECK(mask.grid == (mini_mask_size > 0 ? ImageSize{8, 8} : ImageSize{12, 12}));
  }
}

TEST_CASE("masks and boxes stay aligned with the pixels under random affine transforms") {
  const Dataset dataset{.images = {make_white_instance_record(
                            rasterize({{{20, 10}, {150, 30}, {60, 110}}}, {170, 120}))}};
  Augmentation augmentation = kScaleAndShiftAugmentation;
  SUBCASE("without rotation") {}
  SUBCASE("with rotation") { augmentation.rotation = 180; }
  Loader loader(dataset, {{.image_size = 48}, augmentation, 1, true});
  int checked_count = 0;
  for (Index step = 0; step < 60; ++step) {
    const Batch batch = loader.batch(step);
    REQUIRE(batch.samples[0].size == ImageSize{64, 64});
    if (batch.samples[0].objects.empty() || batch.samples[0].objects[0].crowd) continue;
    const Object& object = batch.samples[0].objects[0];
    const Rle mask = paste_mask(object.mask.value(), {64, 64});
    const std::vector<std::string> rows = format_mask_rows(mask);
    int mismatch_count = 0;
    for (int y = 0; y < 64; ++y) {
      for (int x = 0; x < 64; ++x) {
        mismatch_count += rows[y][x] == '#' ? get_red_value(batch, x, y) < 0.499
                                            : get_red_value(batch, x, y) > 0.501;
      }
    }
    CHECK(mismatch_count == 0);
    // The triangle's tips are too thin to reach 0.5, so the box may exceed the mask's bounds.
    CHECK(intersection_area(get_bounding_box(mask), object.box) >
          0.9 * get_bounding_box(mask).area());
    CHECK(iou(get_bounding_box(mask), object.box) > 0.75);
    ++checked_count;
  }
  CHECK(checked_count > 50);
}

}  // namespace
}  // namespace falconet
