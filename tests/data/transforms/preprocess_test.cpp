#include "falconet/data/transforms/preprocess.h"
#include "falconet/data/predictions/prediction.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;
using doctest::Approx;

TEST_CASE("make_input resizes, normalizes and pads") {
  const Image white = make_gray_image({200, 100}, 255);
  const Batch batch = make_input(white, {.image_size = 80});
  CHECK(batch.pixels.shape() == Shape{1, 64, 96, 3});
  CHECK(batch.samples[0].size == ImageSize{80, 40});
  CHECK(batch.samples[0].scale == doctest::Approx(0.4));
  const std::vector<double> values = batch.pixels.values();
  CHECK(values[(39 * 96 + 79) * 3 + 2] == doctest::Approx((1 - 0.406) / 0.225));
  CHECK(std::ranges::count(values, 0.0) == 3 * (64 * 96 - 40 * 80));

  CHECK(make_input(white, {.image_size = 64, .square = true}).samples[0].size == ImageSize{64, 64});
  CHECK(compute_resize_transform({120, 100}, {.image_size = 60, .fit = FitSide::shorter}).size ==
        ImageSize{72, 60});
  CHECK(compute_resize_transform({200, 100}, {.image_size = 60, .fit = FitSide::shorter}).size ==
        ImageSize{100, 50});
  CHECK(make_input(make_gray_image({1, 900}), {.image_size = 32}).samples[0].size ==
        ImageSize{1, 32});
  CHECK_ERROR(make_input(white, {.image_size = 0}), "image_size is 0");
}

TEST_CASE("training without augmentation gets the same pixels as inference") {
  for (const int image_size : {23, 50, 70}) {
    const Image image = make_noise_image({50, 37});
    const Dataset dataset{.images = {make_in_memory_record(image)}};
    const Batch batch = Loader(dataset, {{.image_size = image_size}, {.flip = 0}, 1}).batch(0);
    CHECK(batch.pixels.values() == make_input(image, {.image_size = image_size}).pixels.values());
    CHECK(batch.samples[0].objects.empty());
  }
}

TEST_CASE("RGB-D training without augmentation gets the same pixels and coordinates as inference") {
  const Dataset dataset = make_rgbd_dataset(
      make_noise_image({50, 40}), make_depth_map({50, 40}, get_table_depth), {{25, 20, 8, 4, 30}});
  for (const double crop : {0.0, 0.8}) {
    const Preprocessing preprocessing{
        .image_size = 25, .crop = crop, .streams = {Stream::rgb, Stream::depth, Stream::normals}};
    const Batch batch = Loader(dataset, {preprocessing, {.flip = 0}, 1}).batch(0);
    const Batch input = make_input(load_scene(dataset.images[0], preprocessing), preprocessing);
    CHECK(batch.pixels.shape() == Shape{1, 32, 32, 9});
    CHECK(have_equal_pixels(batch, input));
    const Detection detection{.score = 1, .grasp = batch.samples[0].grasps.at(0)};
    check_near(*to_original_coordinates({detection}, input.samples[0], {50, 40}).at(0).grasp,
               {25, 20, 8, 4, 30});
  }
}

TEST_CASE("the crop is the centered square, and to_original_coordinates inverts it") {
  const Image image = make_noise_image({64, 48});
  const Preprocessing preprocessing{.image_size = 32, .crop = 2.0 / 3};
  const Batch batch = make_input(image, preprocessing);
  CHECK(batch.pixels.shape() == Shape{1, 32, 32, 3});
  CHECK(batch.samples[0].origin == Point{16, 8});
  CHECK(get_pixel_value(batch, {3, 5}, 1) == Approx(get_rgb_pixel(image, 19, 13)[1]).epsilon(1e-4));

  const Sample half_size_sample = make_input(image, {.image_size = 16, .crop = 2.0 / 3}).samples[0];
  const std::vector<Prediction> predictions =
      to_original_coordinates({{.score = 1, .grasp = Grasp{8, 4, 6, 2, 30}},
                               {.score = 1, .grasp = Grasp{8, 4, NAN, 2, 0}},
                               {.score = 1, .grasp = Grasp{80, 4, 6, 2, 0}},
                               {.score = 1, .box = {0, 0, 16, 16}}},
                              half_size_sample, image.size);
  REQUIRE(predictions.size() == 2);
  check_near(*predictions[0].grasp, {32, 16, 12, 4, 30});
  CHECK(predictions[1].box == Box{16, 8, 48, 40});
  CHECK_ERROR(make_input(image, {.crop = 1.5}), "crop");
  CHECK_ERROR(make_input(image, {.streams = {}}), "streams");
}

}  // namespace
}  // namespace falconet
