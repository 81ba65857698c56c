#include "falconet/data/rgbd/streams.h"

#include <algorithm>
#include <mdspan>

#include "falconet/core/base/quantile.h"
#include "falconet/data/rgbd/holes.h"

namespace falconet {
namespace {

constexpr double kOutlierFraction = 0.005;  ///< Excluded from the value range at each end.
/// The minimum of (median - near) / median. A narrower range would only amplify noise.
constexpr double kMinRelativeRange = 0.01;
constexpr double kMaxFarToNearRatio = 2;  ///< The maximum of (far - median) / (median - near).
/// The finite-difference step for normals grows by one pixel per this many pixels of image size.
constexpr int kPixelsPerDifferenceStep = 320;
constexpr float kMidGray = 127.5F;

using GrayLevels = std::vector<std::uint8_t>;

/// Maps [0, 1] to [0, 255], with clamping.
std::uint8_t to_byte(double fraction) {
  return static_cast<std::uint8_t>(255 * std::clamp(fraction, 0.0, 1.0) + 0.5);
}

struct ValueQuantiles {
  double low = 0, median = 0, high = 0;
};

/// The quantiles of the finite values in `region`, or in the entire image if `region` has none.
ValueQuantiles compute_value_quantiles(const ScalarImage& image, const PixelRect& region) {
  std::vector<float> values;
  for (int y = region.y1; y < region.y2; ++y) {
    for (int x = region.x1; x < region.x2; ++x) {
      if (std::isfinite(image.at(x, y))) values.push_back(image.at(x, y));
    }
  }
  if (values.empty()) {
    const PixelRect full_region = PixelRect::from_size(image.size);
    if (region.pixel_count() >= full_region.pixel_count()) return {};
    return compute_value_quantiles(image, full_region);
  }
  return {quantile(values, kOutlierFraction), quantile(values, 0.5),
          quantile(values, 1 - kOutlierFraction)};
}

/// Maps [low, high] to [0, 255], with clamping.
GrayLevels quantize_to_gray(const ScalarImage& image, double low, double high) {
  const double scale = high > low ? 1 / (high - low) : 0;
  GrayLevels levels(image.values.size());
  std::ranges::transform(image.values, levels.begin(),
                         [&](float value) { return to_byte((value - low) * scale); });
  return levels;
}

struct NormalizedDepth {
  DepthMap filled;    ///< The depth map with its holes filled.
  GrayLevels levels;  ///< `filled`, from 0 (near) to 255 (far).
};

// The median depth is the table. The objects on it determine the near bound, which limits the far
// bound, so a distant wall or floor does not consume the range. The result is independent of the
// depth unit.
NormalizedDepth normalize_depth(DepthMap depth, const PixelRect& crop_region) {
  std::ranges::replace_if(depth.values, is_hole, NAN);
  const auto [low, median, high] = compute_value_quantiles(depth, crop_region);
  const double near = std::min(low, median * (1 - kMinRelativeRange));
  const double far = std::min(high, median + kMaxFarToNearRatio * (median - near));
  NormalizedDepth normalized{fill_holes(std::move(depth))};
  normalized.levels = quantize_to_gray(normalized.filled, near, far);
  return normalized;
}

/// The jet colormap runs from blue through green to red. Each channel is a clipped triangle.
Image apply_jet_colormap(const GrayLevels& levels, ImageSize size) {
  std::array<std::array<std::uint8_t, 3>, 256> palette{};
  for (int level = 0; level < 256; ++level) {
    for (int c = 0; c < 3; ++c) {
      palette[level][c] = to_byte(1.5 - std::abs(4 * level / 255.0 - (3 - c)));
    }
  }
  Image image{size, std::vector<std::uint8_t>(3 * levels.size())};
  for (std::size_t i = 0; i < levels.size(); ++i) {
    std::ranges::copy(palette[levels[i]], &image.rgb[3 * i]);
  }
  return image;
}

Image replace_blue_channel(Image image, const GrayLevels& blue) {
  const std::mdspan pixels(image.rgb.data(), blue.size(), 3);
  for (std::size_t i = 0; i < blue.size(); ++i) pixels[i, 2] = blue[i];
  return image;
}

// At depth z a pixel is z / f wide, so the surface slope is (f / z) dz/dx in any depth unit. The
// focal length f is assumed to equal the longer image side, a field of view of 53 degrees.
//
//   normal = normalize(slope_x, slope_y, 1), with each component stored as 127.5 * (1 + component)
Image render_normals(const DepthMap& depth) {
  const auto [width, height] = depth.size;
  const int focal_length = std::max(width, height);
  const int step = static_cast<int>(ceil_div(focal_length, kPixelsPerDifferenceStep));
  Image image{depth.size, std::vector<std::uint8_t>(3 * depth.values.size())};
  std::uint8_t* output = image.rgb.data();
  for (int y = 0; y < height; ++y) {
    const int top = std::max(y - step, 0);
    const int bottom = std::min(y + step, height - 1);
    for (int x = 0; x < width; ++x) {
      const int left = std::max(x - step, 0);
      const int right = std::min(x + step, width - 1);
      const auto compute_slope = [&](double from, double to, int distance) {
        return focal_length * (to - from) /
               (static_cast<double>(depth.at(x, y)) * std::max(distance, 1));
      };
      const double slope_x = compute_slope(depth.at(left, y), depth.at(right, y), right - left);
      const double slope_y = compute_slope(depth.at(x, top), depth.at(x, bottom), bottom - top);
      const double scale = 0.5 / std::sqrt(slope_x * slope_x + slope_y * slope_y + 1);
      for (const double component : {slope_x, slope_y, 1.0}) {
        *output++ = to_byte(0.5 + component * scale);
      }
    }
  }
  return image;
}

Image render_cloud_color(const ScalarImage& color, const PixelRect& crop_region) {
  const ValueQuantiles range = compute_value_quantiles(color, crop_region);
  return apply_jet_colormap(quantize_to_gray(fill_holes(color), range.low, range.high), color.size);
}

}  // namespace

std::vector<Image> render_streams(const Scene& scene, const Preprocessing& preprocessing,
                                  const PixelRect& crop_region) {
  require_complete(scene.image, "render_streams");
  require_streams(scene, preprocessing);
  const NormalizedDepth depth =
      preprocessing.needs_depth() ? normalize_depth(*scene.depth, crop_region) : NormalizedDepth{};
  const auto render_stream = [&](Stream stream) {
    switch (stream) {
      case Stream::depth:
        return apply_jet_colormap(depth.levels, scene.image.size);
      case Stream::cloud_color:
        return render_cloud_color(*scene.cloud_color, crop_region);
      case Stream::normals:
        return render_normals(depth.filled);
      case Stream::rgd:
        return replace_blue_channel(scene.image, depth.levels);
      case Stream::rgb:
        break;
    }
    return scene.image;
  };
  std::vector<Image> images;
  images.reserve(preprocessing.streams.size());
  for (const Stream stream : preprocessing.streams) images.push_back(render_stream(stream));
  return images;
}

ChannelTransform compute_channel_transform(Stream stream, const ColorTransform& color,
                                           const AffineTransform& affine) {
  if (stream == Stream::rgb) return {color.matrix, {color.offset, color.offset, color.offset}};
  ChannelTransform result{ColorTransform{}.matrix, {}};
  for (int c = 0; c < 2; ++c) {
    if (stream == Stream::rgd) {
      // The mean of red and green substitutes for the blue channel, which holds depth.
      const auto [red, green, blue] = color.matrix[c];
      result.matrix[c] = {red + blue / 2, green + blue / 2, 0};
      result.offset[c] = color.offset;
    } else if (stream == Stream::normals) {
      // A normal's x and y components rotate and flip with the image, but do not scale.
      const auto get_unit_component = [&](Point axis) {
        return static_cast<float>((c == 0 ? axis.x : axis.y) / std::hypot(axis.x, axis.y));
      };
      result.matrix[c] = {get_unit_component(affine.x_axis), get_unit_component(affine.y_axis), 0};
      result.offset[c] = kMidGray * (1 - result.matrix[c][0] - result.matrix[c][1]);
    }
  }
  return result;
}

}  // namespace falconet
