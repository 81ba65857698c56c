#include "falconet/data/rgbd/holes.h"

#include <algorithm>

namespace falconet {
namespace {

bool is_finite_value(float value) { return std::isfinite(value); }

/// Each output value is the mean of the finite values in a 2 x 2 block, or NaN if it has none.
ScalarImage downsample_by_2(const ScalarImage& fine) {
  const auto [width, height] = fine.size;
  ScalarImage coarse{{(width + 1) / 2, (height + 1) / 2}};
  for (int top = 0; top < height; top += 2) {
    for (int left = 0; left < width; left += 2) {
      double sum = 0;
      int finite_count = 0;
      for (int y = top; y < std::min(top + 2, height); ++y) {
        for (int x = left; x < std::min(left + 2, width); ++x) {
          if (!is_finite_value(fine.at(x, y))) continue;
          sum += fine.at(x, y);
          ++finite_count;
        }
      }
      coarse.values.push_back(finite_count > 0 ? static_cast<float>(sum / finite_count) : NAN);
    }
  }
  return coarse;
}

/// Bilinear 2x upsampling at output pixel (x, y). Along each axis, the weights are 3/4 for the
/// pixel's own block and 1/4 for the nearest neighbor.
float upsample_at(const ScalarImage& coarse, int x, int y) {
  const auto get_neighbor = [](int fine, int length) {
    return std::clamp(fine / 2 + (fine % 2 == 0 ? -1 : 1), 0, length - 1);
  };
  const auto interpolate_row = [&](int row) {
    return 0.75 * coarse.at(x / 2, row) + 0.25 * coarse.at(get_neighbor(x, coarse.size.width), row);
  };
  return static_cast<float>(0.75 * interpolate_row(y / 2) +
                            0.25 * interpolate_row(get_neighbor(y, coarse.size.height)));
}

}  // namespace

// Push-pull inpainting. Downsampling halves the size of each hole, so some pyramid level has none,
// and each level fills the next finer one. The cost is linear in the pixel count for any holes.
ScalarImage fill_holes(ScalarImage image) {
  if (std::ranges::all_of(image.values, is_finite_value)) return image;
  if (image.values.size() == 1) return {image.size, {0}};
  const ScalarImage coarse = fill_holes(downsample_by_2(image));
  float* value = image.values.data();
  for (int y = 0; y < image.size.height; ++y) {
    for (int x = 0; x < image.size.width; ++x, ++value) {
      if (!is_finite_value(*value)) *value = upsample_at(coarse, x, y);
    }
  }
  return image;
}

}  // namespace falconet
