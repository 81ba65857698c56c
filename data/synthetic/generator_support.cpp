#include "falconet/data/synthetic/generator_support.h"

#include "falconet/core/base/error.h"

namespace falconet {

SyntheticColor sample_color(double low, double high, Random& random) {
  return {random.uniform(low, high), random.uniform(low, high), random.uniform(low, high)};
}

bool has_contrast(const SyntheticColor& a, const SyntheticColor& b) {
  constexpr double kMinColorDistance = 90;
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) >= kMinColorDistance;
}

Image render_background(const SyntheticColor& color, int image_size, Random& random) {
  const Point frequency{random.uniform(-25, 25) / image_size, random.uniform(-25, 25) / image_size};
  Image image{{image_size, image_size}, {}};
  for (int y = 0; y < image_size; ++y) {
    for (int x = 0; x < image_size; ++x) {
      const double intensity_offset =
          12 * std::sin(frequency.x * x + frequency.y * y) + random.uniform(-8, 8);
      for (const double value : color)
        image.rgb.push_back(static_cast<std::uint8_t>(value + intensity_offset));
    }
  }
  return image;
}

void validate_generator_arguments(std::string_view generator, int image_count, int image_size) {
  require(image_count >= 0 && image_size >= 16 && image_size <= 4096,
          "{}: cannot generate {} images of size {}; the count must be non-negative and the size "
          "from 16 to 4096",
          generator, image_count, image_size);
}

}  // namespace falconet
