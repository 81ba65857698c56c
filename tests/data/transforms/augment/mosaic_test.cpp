#include <set>

#include "falconet/data/loader/loader.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;
using doctest::Approx;

TEST_CASE("a mosaic tiles the canvas with four images, each with its own objects") {
  const Dataset dataset = make_gray_dataset(20, {64, 64});
  Loader loader(dataset, {{.image_size = 64}, {.mosaic = 1}, 1});
  int mixed_count = 0;
  for (Index step = 20; step < 30; ++step) {
    std::set<int> labels;
    const Batch batch = loader.batch(step);
    const std::vector<Object>& objects = batch.samples[0].objects;
    REQUIRE(objects.size() == 4);
    CHECK(objects[0].label == loader.get_image_indices(step)[0]);
    double total_area = 0;
    for (const Object& object : objects) {
      const auto [x1, y1, x2, y2] = object.box;
      for (const Point corner : {Point{x1, y1}, Point{x2 - 1, y2 - 1}}) {
        CHECK(get_pixel_value(batch, corner, 0) == Approx(10 * object.label).epsilon(1e-4));
      }
      total_area += object.box.area();
      labels.insert(object.label);
    }
    CHECK(total_area == 64 * 64);
    mixed_count += labels.size() > 1 ? 1 : 0;
  }
  CHECK(mixed_count == 10);
}

}  // namespace
}  // namespace falconet
