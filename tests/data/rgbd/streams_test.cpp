#include "falconet/data/rgbd/streams.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

using RgbPixel = std::array<int, 3>;

/// Renders `stream` for a gray image that has `depth` as both depth and point cloud color.
Image render_single_stream(const DepthMap& depth, Stream stream,
                           std::optional<PixelRect> crop_region = {}) {
  return render_streams({make_gray_image(depth.size), depth, depth}, {.streams = {stream}},
                        crop_region.value_or(PixelRect::from_size(depth.size)))[0];
}

TEST_CASE("the depth stream uses the jet colormap from near to far, for any depth unit") {
  const DepthMap depth = make_depth_map({40, 40}, get_table_depth);
  const Image jet = render_single_stream(depth, Stream::depth);
  CHECK(get_rgb_pixel(jet, 5, 25) == RgbPixel{0, 0, 128});
  CHECK(get_rgb_pixel(jet, 30, 25) == RgbPixel{255, 129, 0});  // Level 191.
  CHECK(get_rgb_pixel(jet, 5, 5) == RgbPixel{128, 0, 0});
  CHECK(render_single_stream(depth, Stream::cloud_color).rgb == jet.rgb);
  CHECK(get_rgb_pixel(render_single_stream(depth, Stream::rgd), 30, 25) == RgbPixel{128, 128, 191});
  const DepthMap depth_in_meters =
      make_depth_map({40, 40}, [](int x, int y) { return get_table_depth(x, y) / 1000; });
  for (const Stream stream : {Stream::depth, Stream::normals}) {
    CHECK(render_single_stream(depth_in_meters, stream).rgb ==
          render_single_stream(depth, stream).rgb);
  }
  CHECK(get_rgb_pixel(render_single_stream(make_constant_depth({1, 1}), Stream::normals), 0, 0) ==
        RgbPixel{128, 128, 255});
}

TEST_CASE("depth normalization is robust to holes, outliers and a distant background") {
  const Image expected =
      render_single_stream(make_depth_map({40, 40}, get_table_depth), Stream::rgd);
  for (const float hole : {0.0F, -1.0F, NAN, INFINITY}) {
    const auto get_depth_with_hole = [&](int x, int y) {
      return x > 4 && x < 9 && y > 3 && y < 9 ? hole : get_table_depth(x, y);
    };
    CHECK(render_single_stream(make_depth_map({40, 40}, get_depth_with_hole), Stream::rgd).rgb ==
          expected.rgb);
  }
  DepthMap with_outliers = make_depth_map({40, 40}, get_table_depth);
  with_outliers.values[0] = 1e-30F;
  with_outliers.values[1] = 3e38F;
  CHECK(get_rgb_pixel(render_single_stream(with_outliers, Stream::rgd), 30, 25) ==
        get_rgb_pixel(expected, 30, 25));
  CHECK(get_rgb_pixel(render_single_stream(with_outliers, Stream::normals), 20, 10) ==
        RgbPixel{128, 128, 255});

  // A wall outside the crop does not affect the range. Inside it, the range is [900, 1200].
  const DepthMap with_wall =
      make_depth_map({40, 40}, [](int x, int y) { return y < 10 ? 9000 : get_table_depth(x, y); });
  CHECK(get_rgb_pixel(render_single_stream(with_wall, Stream::rgd, PixelRect{0, 10, 40, 40}), 30,
                      25)[2] == 191);
  CHECK(get_rgb_pixel(render_single_stream(with_wall, Stream::rgd), 30, 25)[2] == 64);
}

TEST_CASE("normals follow rotations and flips, and color jitter does not change depth") {
  // The surface has slope 1 along x, the axis of the grasps. The second grasp points along +x.
  const Dataset dataset =
      make_rgbd_dataset(make_noise_image({64, 64}),
                        make_depth_map({64, 64}, [](int x, int) { return std::exp(x / 64.0F); }),
                        {{32, 32, 8, 4, 0}, {36, 32, 8, 4, 0}});
  LoaderOptions options{
      {.image_size = 32, .streams = {Stream::normals, Stream::depth, Stream::rgd}},
      kRotationAugmentation,
      1};
  Loader loader(dataset, options);
  options.augmentation.color = 1;
  Loader jitter_loader(dataset, options);
  for (Index step = 0; step < 12; ++step) {
    const Batch batch = loader.batch(step);
    const Point from = batch.samples[0].grasps.at(0).centre();
    const Point to = batch.samples[0].grasps.at(1).centre();
    const double heading = std::atan2(to.y - from.y, to.x - from.x);
    CHECK(compute_angle_difference(batch.samples[0].grasps[0].angle, to_degrees(heading)) < 1e-9);
    const std::array normal{std::cos(heading), std::sin(heading), 1.0};
    for (int c = 0; c < 3; ++c) {
      CHECK(std::abs(get_pixel_value(batch, from, c) - 127.5 * (1 + normal[c] * std::sqrt(0.5))) <
            1);
    }
    const Batch jittered_batch = jitter_loader.batch(step);
    for (int c = 0; c < 9; ++c) {
      CHECK((get_pixel_value(jittered_batch, from, c) == get_pixel_value(batch, from, c)) ==
            (c != 6 && c != 7));
    }
    CHECK(have_equal_pixels(jittered_batch, Loader(dataset, options).batch(step)));
  }
}

}  // namespace
}  // namespace falconet
