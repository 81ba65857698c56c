#include "falconet/data/masks/components.h"

#include <doctest/doctest.h>

namespace falconet {
namespace {

TEST_CASE("split_components joins diagonal neighbors and branches, but not across column ends") {
  // ##..#
  // .#.#.
  // ##...
  // ...#.
  const Rle mask = rle_from_spans({5, 4}, {{0, 1}, {2, 3}, {4, 7}, {13, 14}, {15, 17}});
  CHECK(split_components(mask) == std::vector{rle_from_spans({5, 4}, {{0, 1}, {2, 3}, {4, 7}}),
                                              rle_from_spans({5, 4}, {{13, 14}, {16, 17}}),
                                              rle_from_spans({5, 4}, {{15, 16}})});
  CHECK(area(invert_mask(mask)) == 12);
  CHECK(invert_mask(invert_mask(mask)) == mask);
}

}  // namespace
}  // namespace falconet
