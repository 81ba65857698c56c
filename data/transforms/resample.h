// Bilinear resampling: the single implementation of resize, flip, rotation and translation for
// images and masks.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "falconet/data/transforms/affine_transform.h"

namespace falconet {

/// Receives consecutive output pixels that start at (x, y). row: [pixels, channels], in [0, 255].
using RowCallback = std::function<void(int x, int y, std::span<const float> row)>;

/// How a rotation treats the output pixels whose centers map outside the source image.
enum class BorderMode {
  skip,       ///< The callback does not receive them, so they remain padding.
  replicate,  ///< They take the value of the nearest source pixel.
};

/// Warps `source`, [height, width, Channels] with 1 or 3 channels, by `transform` and passes each
/// row of `output_region` to `on_row`. An axis-aligned transform antialiases when it downscales,
/// and always replicates the border.
template <int Channels>
void resample(std::span<const std::uint8_t> source, ImageSize source_size,
              const AffineTransform& transform, const PixelRect& output_region,
              BorderMode border_mode, const RowCallback& on_row);

/// Returns the output of resample() rounded to bytes: [height, width, Channels].
template <int Channels>
std::vector<std::uint8_t> resample_to_bytes(std::span<const std::uint8_t> source,
                                            ImageSize source_size, const AffineTransform& transform,
                                            const PixelRect& output_region) {
  std::vector<std::uint8_t> bytes(Channels * output_region.pixel_count());
  const RowCallback round_row = [&](int x, int y, std::span<const float> row) {
    std::ranges::transform(row, &bytes[Channels * output_region.get_pixel_index(x, y)],
                           [](float value) { return static_cast<std::uint8_t>(value + 0.5F); });
  };
  resample<Channels>(source, source_size, transform, output_region, BorderMode::skip, round_row);
  return bytes;
}

/// The two pixels on either side of a coordinate along one axis, and the weight of pixel `high`.
struct LinearInterpolation {
  Index low;
  Index high;
  float weight;

  /// Clamps `coordinate` to the pixel centers of an axis of `length` pixels.
  LinearInterpolation(double coordinate, int length) {
    const double index = std::clamp(coordinate - 0.5, 0.0, length - 1.0);
    low = static_cast<int>(index);
    high = std::min<Index>(low + 1, length - 1);
    weight = static_cast<float>(index - low);
  }

  float interpolate(float low_value, float high_value) const {
    return low_value + weight * (high_value - low_value);
  }
};

}  // namespace falconet
