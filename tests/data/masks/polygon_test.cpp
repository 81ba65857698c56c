#include "falconet/data/masks/polygon.h"
#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("polygon rasterization matches pycocotools") {
  const auto rasterize_to_string = [](const std::vector<Polygon>& polygons) {
    return to_string(rasterize(polygons, {10, 8}));
  };
  CHECK(rasterize_to_string({{{1, 1}, {6, 1}, {6, 4}, {1, 4}}}) == "9350000000o0");
  CHECK(rasterize_to_string({{{0.3, 7.9}, {4.5, -2.2}, {11.7, 6.1}}}) == "=332N10100001O1O1OM");
  CHECK(rasterize_to_string({{{1, 1}, {9, 7}, {9, 1}, {1, 7}}}) == "963N2Na00_O2N26");
  CHECK(rasterize_to_string({{{2.5, 0}, {3.5, 0}, {4.2, 8}, {3.1, 8}},
                             {{0, 3.5}, {10, 2.5}, {10, 4.5}}}) == ";170M7OI4000000001L");
}

TEST_CASE("a polygon may extend far outside the image, but not beyond the limits") {
  CHECK(area(rasterize(Box{-1e7, -1e7, 1e7, 1e7}, {7, 5})) == 35);
  CHECK(area(rasterize(Box{20, 20, 30, 30}, {7, 5})) == 0);
  CHECK_ERROR(rasterize(Box{0, 0, 1e300, 1}, {7, 5}), "exceeds the limit");
  CHECK_ERROR(rasterize(Box{0, 0, NAN, 1}, {7, 5}), "exceeds the limit");
  Polygon zigzag;
  for (int i = 0; i < 400; ++i) zigzag.push_back({i % 2 * 60000.0, 1.0 * i});
  CHECK_ERROR(rasterize({zigzag}, {60000, 400}), "more than the limit");
}

}  // namespace
}  // namespace falconet
