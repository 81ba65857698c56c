#pragma once

#include <cstdint>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// Generates `image_count` square images in memory, each with one to three stick figures of 13
/// keypoints. Figures face the camera, so an upright figure's left keypoints are on the right of
/// the image, also after a flip.
Dataset generate_figures(int image_count, int image_size, std::uint64_t seed);

}  // namespace falconet
