#include "falconet/data/transforms/resample.h"
#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("resample is bilinear and antialiases when downscaling") {
  using Bytes = std::vector<std::uint8_t>;
  const auto resample_row = [](const Bytes& source, AxisTransform transform, int width) {
    return resample_to_bytes<1>(source, {static_cast<int>(source.size()), 1},
                                AffineTransform::from_axis_aligned({transform, {}}),
                                PixelRect::from_size({width, 1}));
  };
  CHECK(resample_row({0, 100}, {2, 0}, 4) == Bytes{0, 25, 75, 100});
  CHECK(resample_row({1, 2, 3}, {-1, 3}, 3) == Bytes{3, 2, 1});
  CHECK(resample_row({0, 0, 80, 0, 0, 0}, {0.5, 0}, 3) ==
        Bytes{10, 30, 0});  // Weights (1, 3, 3, 1) / 8.
  CHECK(resample_row({90, 0, 0, 90, 0, 0, 90, 0, 0}, {1.0 / 3, 0}, 3)[1] == 30);
}

}  // namespace
}  // namespace falconet
