#include "falconet/data/loader/loader.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;
using doctest::Approx;

TEST_CASE("the corners that rotation exposes are padding in both pixels and masks") {
  const Dataset dataset = make_gray_dataset(1, {64, 64});
  Loader loader(dataset, {{.image_size = 64}, {.rotation = 180}, 1, true});
  Index padding_count = 0;
  for (Index step = 0; step < 5; ++step) {
    const Batch batch = loader.batch(step);
    const auto rows =
        format_mask_rows(paste_mask(batch.samples[0].objects.at(0).mask.value(), {64, 64}));
    int mismatch_count = 0;
    for (Index i = 0; i < Index{64} * 64; ++i) {
      const bool is_padding = batch.pixels.data<float>()[3 * i] == 0;
      mismatch_count += is_padding == (rows[i / 64][i % 64] == '#') ? 1 : 0;
      padding_count += is_padding ? 1 : 0;
    }
    CHECK(mismatch_count == 0);
  }
  CHECK(padding_count > 500);
}

TEST_CASE("a centered view shows the pixels outside the crop, then replicates the border") {
  Image image = make_gray_image({64, 64}, 200);
  for (Index y = 16; y < 48; ++y) std::fill_n(&image.rgb[3 * (y * 64 + 16)], 3 * 32, 50);
  const Dataset dataset =
      make_rgbd_dataset(image, make_constant_depth(image.size), {{32, 32, 8, 4, 0}});
  const Augmentation downscaling{.min_scale = 0.25, .max_scale = 0.25, .rotation = 90};
  const Batch batch = Loader(dataset, {{.image_size = 32, .crop = 0.5}, downscaling, 1}).batch(0);
  CHECK(get_pixel_value(batch, {16, 16}, 0) == Approx(50).epsilon(1e-4));
  CHECK(get_pixel_value(batch, {0, 0}, 0) == Approx(200).epsilon(1e-4));
}

}  // namespace
}  // namespace falconet
