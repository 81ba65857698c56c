#include "falconet/data/visualization/show.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("show_samples writes the requested number of samples with their labels") {
  const TemporaryDirectory directory;
  Dataset dataset = make_gray_dataset(1, {128, 96});
  dataset.categories = {{1, "cat"}};
  dataset.images[0].file_name = "a/b.png";
  dataset.images[0].annotations = {make_filled_box({40, 40, 80, 80}, {128, 96})};
  show_samples(dataset, {{.image_size = 128}, {.flip = 0}, 2, true}, 3, directory / "out");
  CHECK(list_images(directory / "out").size() == 3);
  const Image image = read_image(directory / "out/003-b.sample.jpg");
  REQUIRE(image.size == ImageSize{128, 96});
  CHECK(image.rgb[Index{3} * (60 * 128 + 10)] < 3);
  CHECK(std::abs(image.rgb[Index{3} * (60 * 128 + 60)] - 115) < 5);  // 0.45 of 255.
  CHECK_ERROR(show_samples(dataset, {}, 0, directory / "out"), "the number of samples is 0");
}

}  // namespace
}  // namespace falconet
