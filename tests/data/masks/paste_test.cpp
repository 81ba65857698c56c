#include "falconet/data/masks/rle.h"
#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("paste_mask interpolates the grid over its frame") {
  using MaskRows = std::vector<std::string>;
  // The top row interpolates to 1, 0.75, 0.25 and 0, and the second row to 0.75 times those.
  CHECK(format_mask_rows(paste_mask({{1, 0, 5, 4}, {2, 2}, {1, 0, 0, 0}}, {6, 4})) ==
        MaskRows{".##...", ".##...", "......", "......"});
  CHECK(format_mask_rows(paste_mask({{0, 0, 4, 1}, {2, 1}, {0.6F, 0}}, {4, 1})) ==
        MaskRows{"#..."});
  CHECK(format_mask_rows(paste_mask({{-5, 0.6, 2.4, 1e30}, {1, 1}, {1}}, {3, 3})) ==
        MaskRows{"...", "##.", "##."});
  CHECK(area(paste_mask({{0, 0, NAN, 2}, {1, 1}, {1}}, {3, 3})) == 0);
  CHECK_ERROR(paste_mask({{0, 0, 2, 2}, {2, 2}, {1}}, {3, 3}),
              "has 1 values, but its grid is 2 x 2");
}

}  // namespace
}  // namespace falconet
