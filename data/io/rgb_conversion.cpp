#include "falconet/data/io/rgb_conversion.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace falconet {
namespace {

/// The sample value of white, and of opaque alpha, by convention.
template <class Sample>
constexpr double kFullScale = std::is_integral_v<Sample> ? std::numeric_limits<Sample>::max() : 1;

struct SampleRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
};

/// The range of the finite color samples. A sensor's dead and hot pixels are isolated, so an
/// extreme value is excluded if it lies far outside the range that pairs of adjacent pixels reach.
template <class Sample>
SampleRange find_sample_range(const std::vector<Sample>& samples, const Raster& raster) {
  SampleRange all;
  SampleRange pairs;
  const std::size_t stride = raster.channel_count;
  const int color_count = raster.color_channel_count();
  for (std::size_t i = 0; i < samples.size(); i += stride) {
    for (int c = 0; c < color_count; ++c) {
      const double value = samples[i + c];
      if (!std::isfinite(value)) continue;
      all = {std::min(all.low, value), std::max(all.high, value)};
      if (i == 0) continue;
      const double previous = samples[i + c - stride];
      if (!std::isfinite(previous)) continue;
      pairs = {std::min(pairs.low, std::max(value, previous)),
               std::max(pairs.high, std::min(value, previous))};
    }
  }
  const double margin = pairs.high - pairs.low;
  if (margin <= 0) return all;
  return {all.low < pairs.low - margin ? pairs.low : all.low,
          all.high > pairs.high + margin ? pairs.high : all.high};
}

/// The range that maps to [0, 255], or nullopt if the samples keep their high byte.
template <class Sample>
std::optional<SampleRange> select_sample_range(const std::vector<Sample>& samples,
                                               const Raster& raster, bool stretch_16_bit) {
  if constexpr (std::is_integral_v<Sample>) {
    if (sizeof(Sample) == 1 || !stretch_16_bit || !raster.palette.empty()) return std::nullopt;
    // An 8-bit image that was saved with 16 bits has each value multiplied by 65535 / 255.
    if (std::ranges::all_of(samples, [](int value) { return value % 257 == 0; })) {
      return std::nullopt;
    }
  }
  const SampleRange range = find_sample_range(samples, raster);
  return range.low < range.high ? range : SampleRange{0, kFullScale<Sample>};
}

/// Returns round(255 (value - low) / (high - low)), clamped to [0, 255], and 0 for NaN.
std::uint8_t scale_to_byte(double value, const SampleRange& range) {
  const double level = 255 * (value - range.low) / (range.high - range.low);
  return level > 0 ? static_cast<std::uint8_t>(std::min(level, 255.0) + 0.5) : 0;
}

/// Composites `rgb` over white: color' = alpha * color + (1 - alpha) * 255.
template <class Sample>
void blend_over_white(const std::vector<Sample>& samples, const Raster& raster,
                      std::vector<std::uint8_t>& rgb) {
  const Index pixel_count = raster.pixel_count();
  const auto get_alpha = [&](Index i) { return samples[(i + 1) * raster.channel_count - 1]; };
  // Some programs write a fourth channel of zeros that is only padding.
  Index first_visible = 0;
  while (first_visible < pixel_count && get_alpha(first_visible) == 0) ++first_visible;
  if (first_visible == pixel_count) return;
  for (Index i = 0; i < pixel_count; ++i) {
    if (get_alpha(i) >= kFullScale<Sample>) continue;
    const int alpha = scale_to_byte(get_alpha(i), {0, kFullScale<Sample>});
    const int color_weight = raster.is_premultiplied ? 255 : alpha;
    for (Index j = 3 * i; j < 3 * i + 3; ++j) {
      rgb[j] = std::min((color_weight * rgb[j] + 127) / 255 + 255 - alpha, 255);
    }
  }
}

template <class Sample>
std::vector<std::uint8_t> convert_samples(const std::vector<Sample>& samples, const Raster& raster,
                                          const DecodeOptions& options) {
  const std::optional<SampleRange> range =
      select_sample_range(samples, raster, options.stretch_16_bit);
  const int channel_step = raster.color_channel_count() == 3 ? 1 : 0;
  const Rgb* palette = raster.palette.empty() ? nullptr : raster.palette.data();
  std::vector<std::uint8_t> rgb(3 * raster.pixel_count());
  const Sample* pixel = samples.data();
  for (std::size_t i = 0; i < rgb.size(); i += 3, pixel += raster.channel_count) {
    for (int c = 0; c < 3; ++c) {
      const Sample value = pixel[c * channel_step];
      if (range) {
        rgb[i + c] = scale_to_byte(value, *range);
      } else if constexpr (std::is_integral_v<Sample>) {
        rgb[i + c] = palette != nullptr ? palette[value][c] : value >> (8 * sizeof(Sample) - 8);
      }
    }
  }
  if (raster.has_alpha() && options.blend_alpha) blend_over_white(samples, raster, rgb);
  return rgb;
}

}  // namespace

Image convert_to_rgb(Raster raster, const DecodeOptions& options) {
  auto* bytes = std::get_if<std::vector<std::uint8_t>>(&raster.samples);
  if (bytes != nullptr && raster.channel_count == 3) return {raster.size, std::move(*bytes)};
  const auto convert = [&](const auto& samples) {
    return convert_samples(samples, raster, options);
  };
  return {raster.size, std::visit(convert, raster.samples)};
}

}  // namespace falconet
