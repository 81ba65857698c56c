#include "falconet/data/transforms/augment/color_jitter.h"
#include "falconet/data/transforms/pipeline.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("color jitter preserves grays, clamps its output and is the identity at strength 0") {
  Random random(4);
  CHECK(sample_color_transform(0, random) == ColorTransform{});
  const ColorTransform near_identity = sample_color_transform(1e-9, random);
  CHECK(near_identity.matrix[1][1] == doctest::Approx(1));
  CHECK(near_identity.matrix[1][0] == doctest::Approx(0));
  const auto [matrix, offset] = sample_color_transform(1, random);
  const auto sum_row = [](const std::array<float, 3>& row) { return row[0] + row[1] + row[2]; };
  CHECK(sum_row(matrix[0]) == doctest::Approx(sum_row(matrix[1])));
  CHECK(sum_row(matrix[0]) == doctest::Approx(sum_row(matrix[2])));

  const ImageTransform transform = compute_resize_transform({32, 32}, {.image_size = 32});
  for (const float color_offset : {-200.0F, 200.0F}) {
    const Batch batch = allocate_batch({&transform, 1});
    warp_image({.stream_images = {make_gray_image({32, 32})}},
               {.transform = transform, .color = {.offset = color_offset}}, batch.pixels);
    CHECK(get_red_value(batch, 3, 3) == doctest::Approx(color_offset > 0 ? 1 : 0));
  }
}

}  // namespace
}  // namespace falconet
