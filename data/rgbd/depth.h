// Depth maps, and their TIFF and PNG readers.
#pragma once

#include <cmath>
#include <vector>

#include "falconet/core/base/files.h"
#include "falconet/core/base/index.h"
#include "falconet/core/structures/geometry.h"

namespace falconet {

/// A single-channel float image.
struct ScalarImage {
  ImageSize size;
  std::vector<float> values;  ///< [height, width]

  float at(int x, int y) const { return values[Index{y} * size.width + x]; }
};

/// Distances from the camera, in the unit of their file.
using DepthMap = ScalarImage;

/// True for a missing measurement, which sensors write as 0, -1 or NaN.
inline bool is_hole(float depth) { return !(depth > 0 && std::isfinite(depth)); }

/// Reads a single-channel integer or float TIFF, or a grayscale PNG of up to 16 bits.
DepthMap read_depth(const Path& path);

/// Throws, calling the image `name`, unless it has `expected_size` and one value per pixel.
void require_size(const ScalarImage& image, ImageSize expected_size, std::string_view name);

/// Throws unless `depth` has `image_size` and at least one valid measurement.
void require_valid_depth(const DepthMap& depth, ImageSize image_size);

}  // namespace falconet
