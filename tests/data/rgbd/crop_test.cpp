#include "falconet/data/rgbd/crop.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("enclosing_crop contains all grasps except 1% of outliers") {
  Dataset dataset =
      make_rgbd_dataset(make_gray_image({200, 100}), {}, std::vector(99, Grasp{120, 50, 10, 4, 0}));
  dataset.images[0].grasps.push_back({5, 5, 4, 4, 0});
  CHECK(enclosing_crop(dataset) == 0.53);  // 2 * 25 of 100 pixels, plus the 5% margin.
  dataset.images[0].grasps.push_back({5, 5, 4, 4, 0});
  CHECK(enclosing_crop(dataset) == 0);
}

}  // namespace
}  // namespace falconet
