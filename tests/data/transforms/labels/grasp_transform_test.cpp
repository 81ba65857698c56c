#include "falconet/data/synthetic/grasp_scenes.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("augmentation applies one transform to RGB, depth and grasps") {
  const Dataset scenes = generate_grasp_scenes(8, 128, 1);
  REQUIRE((scenes.has_grasps() && scenes.has_depth()));
  Loader loader(scenes, {{.image_size = 96, .crop = 0.8, .streams = {Stream::rgb, Stream::rgd}},
                         kRotationAugmentation,
                         1});
  int checked_count = 0;
  for (Index step = 0; step < 24; ++step) {
    const Batch batch = loader.batch(step);
    REQUIRE_FALSE(batch.samples[0].grasps.empty());
    // The object has a uniform color. Each grasp center is on the object, and each jaw is over the
    // table, at a greater depth.
    const ImageRecord& scene = scenes.images[loader.get_image_indices(step)[0]];
    const auto object_color = get_rgb_pixel(*scene.pixels, scene.grasps[0].x, scene.grasps[0].y);
    for (const Grasp& grasp : batch.samples[0].grasps) {
      for (int k = 0; k < 3; ++k)
        CHECK(std::abs(get_pixel_value(batch, grasp.centre(), k) - object_color[k]) < 1);
      const auto [a, b, c, d] = get_corners(grasp);
      for (const Point jaw :
           {Point{(b.x + c.x) / 2, (b.y + c.y) / 2}, {(a.x + d.x) / 2, (a.y + d.y) / 2}}) {
        if (!PixelRect{0, 0, 96, 96}.contains(jaw)) continue;
        const auto get_difference = [&](int k) {
          return get_pixel_value(batch, jaw, k) - get_pixel_value(batch, grasp.centre(), k);
        };
        CHECK(get_difference(5) > 40);
        CHECK(std::hypot(get_difference(0), get_difference(1), get_difference(2)) > 40);
        ++checked_count;
      }
    }
  }
  CHECK(checked_count > 300);
}

TEST_CASE("at least one grasp stays visible under any shift") {
  const Dataset dataset =
      make_rgbd_dataset(make_gray_image({64, 64}), {}, {{2, 2, 8, 4, 0}, {62, 62, 8, 4, 0}});
  Loader loader(dataset, {{.image_size = 16, .crop = 0.3}, {.shift = 1, .rotation = 180}, 50});
  for (const Sample& sample : loader.batch(0).samples) {
    REQUIRE(sample.grasps.size() == 1);
    CHECK(PixelRect{0, 0, 16, 16}.contains(sample.grasps[0].centre()));
  }
}

}  // namespace
}  // namespace falconet
