// What the synthetic dataset generators share: colors, backgrounds and argument checks.
#pragma once

#include <array>

#include "falconet/core/base/random.h"
#include "falconet/data/io/image.h"

namespace falconet {

using SyntheticColor = std::array<double, 3>;  ///< Red, green and blue, in [0, 255].

/// Each channel is uniform in [low, high).
SyntheticColor sample_color(double low, double high, Random& random);

/// True if the RGB distance is large enough to distinguish a shape of color `a` on color `b`.
bool has_contrast(const SyntheticColor& a, const SyntheticColor& b);

/// A square image of `color` with sinusoidal stripes and noise. Each channel must be in [20, 235].
Image render_background(const SyntheticColor& color, int image_size, Random& random);

/// Throws, naming `generator`, if `image_count` or `image_size` is out of range.
void validate_generator_arguments(std::string_view generator, int image_count, int image_size);

}  // namespace falconet
