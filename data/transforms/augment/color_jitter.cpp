#include "falconet/data/transforms/augment/color_jitter.h"

#include <cmath>
#include <numbers>

namespace falconet {

// All four adjustments are affine in RGB, so they compose to one matrix and one offset:
//
//   chroma = rgb - luma, rotated about the gray axis by the hue angle
//   rgb'   = brightness * (contrast * (luma + saturation * chroma - gray) + gray)
ColorTransform sample_color_transform(double strength, Random& random) {
  if (strength == 0) return {};
  constexpr std::array kLuma{0.299, 0.587, 0.114};
  constexpr double kGray = 127.5;
  constexpr double kMaxFactor = 1.6;
  constexpr double kMaxHueAngle = std::numbers::pi / 10;
  const auto sample_factor = [&] {
    return std::pow(kMaxFactor, random.uniform(-strength, strength));
  };
  const double brightness = sample_factor();
  const double contrast = sample_factor();
  const double saturation = sample_factor();
  const double hue = kMaxHueAngle * random.uniform(-strength, strength);

  ColorTransform transform{.offset = static_cast<float>(brightness * (1 - contrast) * kGray)};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      // An element of the rotation matrix about (1, 1, 1), which preserves grays.
      const double rotation =
          (1 + 2 * std::cos(hue + (column - row) * 2 * std::numbers::pi / 3)) / 3;
      transform.matrix[row][column] = static_cast<float>(
          brightness * contrast * (kLuma[column] + saturation * (rotation - kLuma[column])));
    }
  }
  return transform;
}

}  // namespace falconet
