// Color jitter: random brightness, contrast, saturation and hue.
#pragma once

#include <array>

#include "falconet/core/base/random.h"

namespace falconet {

/// rgb' = matrix * rgb + offset, on values in [0, 255].
struct ColorTransform {
  std::array<std::array<float, 3>, 3> matrix{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  float offset = 0;

  bool operator==(const ColorTransform&) const = default;
};

/// `strength` is in [0, 1]. Strength 0 returns the identity and consumes no random number.
ColorTransform sample_color_transform(double strength, Random& random);

}  // namespace falconet
