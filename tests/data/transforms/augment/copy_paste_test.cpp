#include "falconet/data/transforms/augment/copy_paste.h"
#include "falconet/data/masks/mask_patch.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

/// An object whose mask, a grid of size `grid`, is 1 over its entire box.
Object make_filled_object(const Box& box, ImageSize grid) {
  return {.box = box,
          .mask = Mask{box, grid, std::vector<float>(Index{grid.width} * grid.height, 1)}};
}

TEST_CASE("a pasted instance occludes pixels and masks, and tightens the occluded boxes") {
  const Tensor pixels = Tensor::full({1, 2, 6, 1}, 2);
  // A mask at input resolution, a mini-mask, and a fully occluded object.
  std::vector objects{make_filled_object({0, 0, 4, 1}, {4, 1}),
                      make_filled_object({0, 0, 6, 2}, {2, 1}),
                      make_filled_object({3, 0, 4, 1}, {1, 1})};
  composite_instance(Tensor::full({1, 2, 6, 1}, 10), {{2, 0, 5, 2}, {3, 2}, {0.25, 1, 0, 0, 0, 1}},
                     pixels, objects);
  check_close(pixels.values(), {2, 2, 4, 10, 2, 2, 2, 2, 2, 2, 10, 2});
  CHECK(objects[0].mask->values == std::vector<float>{1, 1, 0.75, 0});
  CHECK(objects[0].box == Box{0, 0, 3, 1});
  CHECK(objects[1].mask->values == std::vector<float>{1, 0});
  CHECK(objects[1].box == Box{0, 0, 3, 2});
  CHECK((objects[2].crowd && !objects[2].mask));
}

TEST_CASE("can_paste rejects a box that covers more than half of an existing box") {
  const std::vector<Object> objects{{.box = {0, 0, 10, 10}}};
  CHECK(can_paste({5, 0, 50, 50}, objects));
  CHECK_FALSE(can_paste({4, 0, 50, 50}, objects));
}

TEST_CASE("after copy-paste, the masks cover exactly the instances' pixels") {
  // A white square on black.
  constexpr ImageSize kSize{64, 64};
  Image image = make_gray_image(kSize, 0);
  for (Index y = 22; y < 42; ++y) std::fill_n(&image.rgb[3 * (y * 64 + 22)], 3 * 20, 255);
  const Dataset dataset{.images = {{.size = kSize,
                                    .annotations = {make_filled_box({22, 22, 42, 42}, kSize, 0)},
                                    .pixels = std::make_shared<const Image>(image)}}};
  LoaderOptions options{{.image_size = 64}, {.shift = 0.3, .copy_paste = 1}, 2, true};
  Loader loader(dataset, options);
  int overlap_count = 0;
  for (Index step = 0; step < 30; ++step) {
    const Batch batch = loader.batch(step);
    const std::vector<Object>& objects = batch.samples[1].objects;
    std::vector<double> coverage(Index{64} * 64);
    for (const Object& object : objects) {
      const Mask& mask = object.mask.value();
      CHECK(compute_foreground_box(mask) == object.box);
      for (int i = 0; i < std::ssize(mask.values); ++i) {
        const Box pixel = get_cell_box(mask, i / mask.grid.width, i % mask.grid.width);
        coverage[std::lround(pixel.y1 * 64 + pixel.x1)] += mask.values[i];
      }
    }
    const Tensor red = batch.pixels.view({64, 64}, {192, 3}, batch.pixels.count() / 2);
    std::vector<double> intensity = red.values();  // Padding is 0.
    for (double& value : intensity)
      value = value == 0 ? 0 : value * Preprocessing::kStd[0] + Preprocessing::kMean[0];
    check_close(coverage, intensity, 1e-3);
    if (objects.size() == 2 && intersection_area(objects[0].box, objects[1].box) > 0)
      ++overlap_count;
  }
  CHECK(overlap_count > 3);

  options.masks = false;
  CHECK(Loader(dataset, options).batch(0).samples[0].objects.size() == 1);
}

}  // namespace
}  // namespace falconet
