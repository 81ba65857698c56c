// Input that exceeds these limits is rejected before any large allocation. docs/data.md lists them.
#pragma once

#include "falconet/core/base/error.h"
#include "falconet/core/base/index.h"
#include "falconet/core/structures/geometry.h"

namespace falconet {

constexpr Index kMaxPixels = 250'000'000;
constexpr Index kMaxImageDimension = 65'535;  ///< Maximum width or height of an image or mask.
constexpr Index kMaxFileBytes = 2'000'000'000;
constexpr Index kMaxInstancesPerImage = 20'000;
constexpr Index kMaxClasses = 20'000;
constexpr Index kMaxKeypoints = 1000;
constexpr Index kMaxJsonDepth = 1024;
constexpr double kMaxCoordinate = 1e7;  ///< Maximum absolute value, in pixels.
/// Maximum number of intersections of an instance's polygons with pixel columns.
constexpr Index kMaxPolygonCrossings = 10'000'000;
constexpr int kMaxInputSize = 4096;  ///< Maximum width or height of a network input.
constexpr double kMinCrop = 0.05;    ///< Minimum crop size, as a fraction of the shorter side.
constexpr int kMaxStreams = 8;

inline void require_in_range(std::string_view name, double value, double low, double high) {
  require(value >= low && value <= high, "{} is {}, but must be in [{}, {}]", name, value, low,
          high);
}

/// Throws unless an image or mask of this size is nonempty and within the limits.
inline ImageSize validate_image_size(Index width, Index height) {
  require(width > 0 && height > 0, "the size {} x {} must be positive", width, height);
  require(
      width <= kMaxImageDimension && height <= kMaxImageDimension && width * height <= kMaxPixels,
      "the size {} x {} exceeds the limit of {} pixels per side and {} in total", width, height,
      kMaxImageDimension, kMaxPixels);
  return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace falconet
