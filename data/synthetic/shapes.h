#pragma once

#include <cstdint>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// Generates `image_count` square images in memory, each with one to four circles, squares and
/// triangles. Shapes may overlap; masks and boxes cover only the visible pixels.
Dataset generate_shapes(int image_count, int image_size, std::uint64_t seed);

}  // namespace falconet
