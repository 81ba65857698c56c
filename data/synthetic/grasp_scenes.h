#pragma once

#include <cstdint>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// Generates `image_count` square RGB-D images in memory, each with a bar, an ellipse, an L or a T
/// on a table. Depth is in meters, with noise and holes. Grasps are evenly spaced along each part
/// of the object, wherever the jaws do not collide with it.
Dataset generate_grasp_scenes(int image_count, int image_size, std::uint64_t seed);

}  // namespace falconet
