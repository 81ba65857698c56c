#include "falconet/data/masks/rle.h"
#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

Rle make_random_mask(ImageSize size, Random& random) {
  const Index pixel_count = Index{size.width} * size.height;
  std::vector<PixelSpan> spans(random.below(8));
  for (auto& [begin, end] : spans) {
    begin = random.below(pixel_count);
    end = std::min(pixel_count, begin + random.below(pixel_count / 3 + 2));
  }
  return rle_from_spans(size, spans);
}

TEST_CASE("RLE counts are decoded from a list or a compressed string") {
  const Rle mask = rle_from_runs({10, 9}, {6, 1, 40, 4, 5, 4, 5, 4, 21});
  CHECK(area(mask) == 13);
  CHECK(get_bounding_box(mask) == Box{0, 2, 8, 7});
  CHECK(to_string(mask) == "61X13mN000`0");  // From pycocotools.
  CHECK(rle_from_string({10, 9}, "61X13mN000`0") == mask);
  CHECK(rle_from_string({10, 5}, "b1").runs == std::vector<std::uint32_t>{50});
}

TEST_CASE("an invalid RLE is rejected") {
  CHECK_ERROR(rle_from_runs({10, 9}, {6, 1}), "sum to 7, but 9 x 10 is 90 pixels");
  CHECK_ERROR(rle_from_runs({2, 2}, {5, -1}), "invalid run length of -1");
  CHECK_ERROR(rle_from_string({2, 2}, "b"), "ends in the middle");
  CHECK_ERROR(rle_from_string({2, 2}, "4 "), "invalid byte 32");
  CHECK_ERROR(rle_from_string({2, 2}, "oooooooooooooooo0"), "more than 7 characters");
  CHECK_ERROR(iou(Rle{{2, 2}, {4}}, Rle{{1, 4}, {4}}), "cannot be compared");
}

TEST_CASE("random masks round-trip through the RLE string, and their IoU matches a pixel count") {
  Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const ImageSize size{1 + static_cast<int>(random.below(50)), 1 + trial % 40};
    const Rle a = make_random_mask(size, random);
    const Rle b = make_random_mask(size, random);
    REQUIRE(rle_from_string(size, to_string(a)) == a);
    const auto rows_a = format_mask_rows(a);
    const auto rows_b = format_mask_rows(b);
    double intersection_count = 0;
    double union_count = 0;
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        intersection_count += rows_a[y][x] == '#' && rows_b[y][x] == '#';
        union_count += rows_a[y][x] == '#' || rows_b[y][x] == '#';
      }
    }
    REQUIRE(iou(a, b) == intersection_count / std::max(union_count, 1.0));
  }
}

}  // namespace
}  // namespace falconet
