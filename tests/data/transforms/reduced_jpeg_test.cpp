#include "falconet/data/loader/loader.h"
#include "falconet/data/transforms/preprocess.h"
#include "tests/support/data_fixtures.h"
#include "tests/support/encoders.h"

namespace falconet {
namespace {

using namespace testing;

/// Red rises from left to right, and green from top to bottom. Neither side is a multiple of 8.
std::string encode_ramp_jpeg() {
  Image image{{401, 297}};
  for (int y = 0; y < image.size.height; ++y) {
    for (int x = 0; x < image.size.width; ++x) {
      for (const int level : {x * 255 / 400, y * 255 / 296, 100}) image.rgb.push_back(level);
    }
  }
  return encode_image(image, 100);
}

TEST_CASE("a JPEG is reduced as far as the input size allows, in training as in inference") {
  const TemporaryDirectory directory;
  const ImageRecord record = make_image_record(directory.write("a.jpg", encode_ramp_jpeg()), {});
  CHECK(load_scene(record, {.image_size = 32}).image.size == ImageSize{51, 38});
  CHECK(load_scene(record, {.image_size = 32}, 4).image.size == ImageSize{201, 149});
  CHECK(load_scene(record, {.image_size = 32, .crop = 0.5}).image.size == ImageSize{201, 149});
  CHECK(load_scene(record, {.image_size = 160}).image.size == record.size);

  const Preprocessing preprocessing{.image_size = 32};
  const Scene scene = load_scene(record, preprocessing);
  CHECK(scene.original_size() == record.size);
  const Dataset dataset{.categories = {{1, "a"}}, .images = {record}};
  Loader loader(dataset,
                {.preprocessing = preprocessing, .augmentation = {.flip = 0}, .batch_size = 1});
  CHECK(loader.batch(0).pixels.values() == make_input(scene, preprocessing).pixels.values());
}

TEST_CASE("a reduced JPEG is aligned with the full-size image in each EXIF orientation") {
  const TemporaryDirectory directory;
  const std::string jpeg = encode_ramp_jpeg();
  const Preprocessing preprocessing{.image_size = 32};
  for (int code = 1; code <= 8; ++code) {
    CAPTURE(code);
    const Path path = directory.write("a.jpg", insert_exif(jpeg, encode_exif(code)));
    const Batch reduced =
        make_input(load_scene(make_image_record(path, {}), preprocessing), preprocessing);
    const Batch full = make_input(read_image(path), preprocessing);
    CHECK(reduced.samples[0].size == full.samples[0].size);
    CHECK(reduced.samples[0].scale == full.samples[0].scale);
    const auto actual = reduced.pixels.values();
    const auto expected = full.pixels.values();
    double error_sum = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) error_sum += std::abs(actual[i] - expected[i]);
    // A shift by the 7 pixels of padding would give over 1 level on average.
    const double level = 1 / (255 * Preprocessing::kStd[0]);
    CHECK(error_sum / static_cast<double>(actual.size()) < 0.6 * level);
  }
}

}  // namespace
}  // namespace falconet
