#include <set>

#include "falconet/data/synthetic/shapes.h"
#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("each generated mask contains exactly the pixels of its shape's color") {
  const Dataset dataset = generate_shapes(30, 48, 7);
  std::set<std::size_t> shape_counts;
  for (const ImageRecord& record : dataset.images) {
    shape_counts.insert(record.annotations.size());
    const Image image = load_image(record);
    const auto get_packed_color = [&](Index x, Index y) {
      const std::uint8_t* pixel = &image.rgb[3 * (y * 48 + x)];
      return pixel[0] << 16 | pixel[1] << 8 | pixel[2];
    };
    for (const Annotation& shape : record.annotations) {
      const Rle mask = to_rle(shape.segmentation.value(), record.size);
      const int shape_color = get_packed_color(mask.runs[0] / 48, mask.runs[0] % 48);
      std::vector<PixelSpan> matching_pixels;
      for (Index i = 0; i < Index{48} * 48; ++i) {
        if (get_packed_color(i / 48, i % 48) == shape_color) matching_pixels.push_back({i, i + 1});
      }
      CHECK(rle_from_spans(record.size, matching_pixels) == mask);
      CHECK(shape.box == get_bounding_box(mask));
    }
  }
  CHECK(shape_counts == std::set<std::size_t>{1, 2, 3, 4});
  CHECK(generate_shapes(2, 48, 7).images[1].pixels->rgb == dataset.images[1].pixels->rgb);
}

}  // namespace
}  // namespace falconet
