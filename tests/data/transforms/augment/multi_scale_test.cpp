#include <set>

#include "falconet/data/transforms/augment/multi_scale.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("size jitter gives all samples of a batch the same nearby multiple of 32") {
  CHECK(get_jittered_sizes(320, 0.2) == std::vector{256, 288, 320, 352, 384});
  CHECK(get_jittered_sizes(100, 0) == std::vector{100});
  const Dataset dataset = make_gray_dataset(2, {128, 128});
  for (const double shift : {0.0, 1e-9}) {  // Without and with a canvas.
    Loader loader(dataset, {{.image_size = 64}, {.shift = shift, .size_jitter = 0.5}, 2});
    std::set<Index> image_sizes;
    for (Index step = 0; step < 15; ++step) {
      const Batch batch = loader.batch(step);
      image_sizes.insert(batch.pixels.size(1));
      for (const Sample& sample : batch.samples) {
        CHECK(sample.objects.at(0).box.width() == batch.pixels.size(2));
      }
    }
    CHECK(image_sizes == std::set<Index>{32, 64, 96});
  }
}

TEST_CASE("progressive resizing ends halfway, and augmentation weakens at the end of a run") {
  const Dataset dataset{
      .images = {make_white_instance_record(rasterize(Box{150, 150, 170, 170}, {320, 320}))}};
  Loader resizing_loader(dataset, {{.image_size = 320}, {.first_size = 0.6}, 1});
  for (const auto& [progress, image_size] :
       {std::pair(0.0, 192), {0.25, 256}, {0.5, 320}, {1.0, 320}}) {
    const Batch batch = resizing_loader.batch(0, progress);
    CHECK(batch.pixels.size(1) == image_size);
    CHECK(batch.samples[0].objects.at(0).box.width() == doctest::Approx(image_size / 16.0));
  }
  Loader scheduled_loader(
      dataset, {{.image_size = 320}, {.min_scale = 0.25, .max_scale = 0.25, .calm = 0.2}, 1});
  CHECK(scheduled_loader.batch(0, 0.79).samples[0].scale == doctest::Approx(0.25));
  CHECK(scheduled_loader.batch(0, 0.81).samples[0].scale == doctest::Approx(0.5));
}

}  // namespace
}  // namespace falconet
