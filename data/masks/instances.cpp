#include "falconet/data/masks/instances.h"

#include <cmath>
#include <map>
#include <ranges>

#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

/// A palette index, a gray level, or kColorFlag with red, green and blue at 16 bits each.
using PixelValue = std::uint64_t;
constexpr PixelValue kColorFlag = PixelValue{1} << 48;

constexpr PixelValue pack_color(PixelValue red, PixelValue green, PixelValue blue) {
  return red == green && green == blue ? red : kColorFlag | red << 32 | green << 16 | blue;
}

// Pascal VOC's void label, which marks object boundaries.
constexpr PixelValue kVoidIndex = 255;
constexpr PixelValue kVoidColor = pack_color(224, 224, 192);

struct ValueImage {
  ImageSize size;
  std::vector<PixelValue> values;  ///< [height, width]; 0 is background.
  std::vector<Rgb> palette;
  bool is_16_bit = false;

  PixelValue at(Index x, Index y) const { return values[y * size.width + x]; }

  /// Red, green and blue at the bit depth of the file.
  std::array<Index, 3> get_channels(PixelValue value) const {
    if (!palette.empty()) return {palette[value][0], palette[value][1], palette[value][2]};
    const auto bits = static_cast<Index>(value);
    if (value < kColorFlag) return {bits, bits, bits};
    return {bits >> 32 & 0xFFFF, bits >> 16 & 0xFFFF, bits & 0xFFFF};
  }

  Index get_brightness(PixelValue value) const { return std::ranges::max(get_channels(value)); }

  Rgb get_color(PixelValue value) const {
    Rgb color{};
    std::ranges::transform(get_channels(value), color.begin(), [&](Index level) {
      return static_cast<std::uint8_t>(is_16_bit && palette.empty() ? level >> 8 : level);
    });
    return color;
  }

  bool is_white(PixelValue value) const {
    return value != 0 && get_color(value) == Rgb{255, 255, 255};
  }
};

template <class Sample>
ValueImage read_pixel_values(const std::vector<Sample>& samples, const Raster& raster) {
  double scale = 1;
  if constexpr (std::is_floating_point_v<Sample>) {
    // Fractions are coverage, from 0 to 1. Integers are ids.
    if (std::ranges::any_of(samples, [](float value) { return value > 0 && value < 1; }))
      scale = 255;
  }
  const auto get_level = [&](Index sample_index) -> PixelValue {
    if constexpr (std::is_integral_v<Sample>) return samples[sample_index];
    const double level = scale * samples[sample_index];
    return level > 0 ? std::llround(std::min(level, 0x1p32)) : 0;
  };
  const Index pixel_count = raster.pixel_count();
  const Index stride = raster.channel_count;
  ValueImage image{raster.size, std::vector<PixelValue>(pixel_count), raster.palette,
                   std::is_same_v<Sample, std::uint16_t>};
  for (Index i = 0, first = 0; i < pixel_count; ++i, first += stride) {
    image.values[i] =
        stride < 3 ? get_level(first)
                   : pack_color(get_level(first), get_level(first + 1), get_level(first + 2));
  }
  if (!raster.has_alpha()) return image;

  const auto alphas = std::views::iota(Index{0}, pixel_count) | std::views::transform([&](Index i) {
                        return get_level((i + 1) * stride - 1);
                      });
  const auto [min_alpha, max_alpha] = std::ranges::minmax(alphas);
  if (min_alpha == max_alpha) return image;
  bool has_foreground = false;
  for (Index i = 0; i < pixel_count; ++i) {
    if (2 * alphas[i] <= max_alpha) image.values[i] = 0;
    has_foreground |= image.values[i] != 0;
  }
  if (has_foreground) return image;
  // Black strokes on a transparent layer.
  for (Index i = 0; i < pixel_count; ++i) image.values[i] = 2 * alphas[i] > max_alpha ? 1 : 0;
  image.palette.clear();
  return image;
}

struct ValuePixels {
  std::vector<PixelSpan> spans;  ///< In RLE's column-major pixel indices.
  Index count = 0;
  Index interior_count = 0;  ///< The pixels at the top left of a 2 x 2 block of this value.
  bool touches_other_value = false;

  /// False for a value that occurs only along edges or as noise.
  bool fills_area() const { return 4 * interior_count >= count; }
};

using PixelsByValue = std::map<PixelValue, ValuePixels>;

PixelsByValue collect_value_pixels(const ValueImage& image) {
  const Index width = image.size.width;
  const Index height = image.size.height;
  PixelsByValue pixels_by_value;
  for (Index x = 0; x < width; ++x) {
    for (Index y = 0; y < height;) {
      const PixelValue value = image.at(x, y);
      const Index first_row = y;
      while (y < height && image.at(x, y) == value) ++y;
      if (value == 0) continue;
      ValuePixels& pixels = pixels_by_value[value];
      require(std::ssize(pixels_by_value) <= kMaxInstancesPerImage,
              "the mask has more ids than the limit of {} objects per image",
              kMaxInstancesPerImage);
      pixels.spans.push_back({x * height + first_row, x * height + y});
      pixels.count += y - first_row;
      pixels.touches_other_value |=
          (first_row > 0 && image.at(x, first_row - 1) != 0) || (y < height && image.at(x, y) != 0);
      for (Index row = first_row; x + 1 < width && row + 1 < y; ++row) {
        if (image.at(x + 1, row) == value && image.at(x + 1, row + 1) == value) {
          ++pixels.interior_count;
        }
      }
    }
  }
  return pixels_by_value;
}

/// True if `value` is `color` blended with black, up to rounding.
bool is_darker_shade(const ValueImage& image, PixelValue value, PixelValue color) {
  const Index brightness = image.get_brightness(value);
  const Index color_brightness = image.get_brightness(color);
  const auto is_proportional = [&](Index level, Index color_level) {
    return std::abs(level * color_brightness - color_level * brightness) <= 2 * color_brightness;
  };
  return brightness < color_brightness &&
         std::ranges::equal(image.get_channels(value), image.get_channels(color), is_proportional);
}

/// Anti-aliasing, resizing and JPEG add levels between the background and the foreground, along
/// edges only, while an id fills an area. If `image` is such a binary mask, returns its foreground
/// value. Throws if it blends several values, which cannot be recovered.
std::optional<PixelValue> find_blended_foreground(const ValueImage& image,
                                                  const PixelsByValue& pixels_by_value) {
  constexpr Index kMinForegroundBrightness = 64;  // Small ids are never blended.
  constexpr Index kManyEdgeValues = 8;
  Index peak = 0;
  Index edge_value_count = 0;
  for (const auto& [value, pixels] : pixels_by_value) {
    peak = std::max(peak, image.get_brightness(value));
    if (!pixels.fills_area()) ++edge_value_count;
  }
  if (peak < kMinForegroundBrightness || edge_value_count == 0) return std::nullopt;

  PixelValue foreground = 0;  // The most frequent bright value.
  Index foreground_count = 0;
  Index bright_count = 0;
  for (const auto& [value, pixels] : pixels_by_value) {
    if (2 * image.get_brightness(value) <= peak) continue;
    bright_count += pixels.count;
    if (pixels.count < foreground_count) continue;
    foreground = value;
    foreground_count = pixels.count;
  }
  // JPEG also offsets flat areas by a few levels.
  const Index tolerance = edge_value_count >= kManyEdgeValues ? peak / 8 : 0;
  const auto is_near = [&](PixelValue a, PixelValue b) {
    return std::ranges::equal(image.get_channels(a), image.get_channels(b),
                              [&](Index u, Index v) { return std::abs(u - v) <= tolerance; });
  };
  const Index other_area_count = std::ranges::count_if(pixels_by_value, [&](const auto& entry) {
    const auto& [value, pixels] = entry;
    return pixels.fills_area() && !is_near(value, 0) && !is_near(value, foreground);
  });
  if (other_area_count > 0) {
    const Index area_value_count = std::ssize(pixels_by_value) - edge_value_count;
    require(edge_value_count < kManyEdgeValues * area_value_count,
            "the mask has {} values that occur only along edges, so its ids were blended; save it "
            "as PNG without anti-aliasing, and resize it with nearest-neighbor interpolation",
            edge_value_count);
    return std::nullopt;
  }
  // With few values, a thin instance or void border must not be taken for an edge. With many, thin
  // lines fill no area, but unlike the ids of single points, one of their levels dominates.
  const auto is_foreground_or_edge = [&](const auto& entry) {
    const auto& [value, pixels] = entry;
    if (value == foreground) return pixels.fills_area();
    return pixels.touches_other_value && is_darker_shade(image, value, foreground);
  };
  const bool is_blended = edge_value_count < kManyEdgeValues
                              ? std::ranges::all_of(pixels_by_value, is_foreground_or_edge)
                              : 20 * foreground_count >= bright_count;
  return is_blended ? std::optional(foreground) : std::nullopt;
}

/// Keeps the pixels that are more than half as bright as `foreground`. A result near white is
/// white, so that all masks of a JPEG dataset have the same value.
void threshold_values(ValueImage& image, PixelValue foreground) {
  const Index brightness = image.get_brightness(foreground);
  if (image.palette.empty() && std::ranges::min(image.get_color(foreground)) >= 224) {
    foreground = image.is_16_bit ? 65535 : 255;
  }
  for (PixelValue& value : image.values) {
    value = value != 0 && 2 * image.get_brightness(value) > brightness ? foreground : 0;
  }
}

double measure_white_border(const ValueImage& image) {
  const auto [width, height] = image.size;
  double white_count = 0;
  const auto count_pixel = [&](Index x, Index y) {
    if (image.is_white(image.at(x, y))) ++white_count;
  };
  for (int x = 0; x < width; ++x) {
    for (const int y : {0, height - 1}) count_pixel(x, y);
  }
  for (int y = 0; y < height; ++y) {
    for (const int x : {0, width - 1}) count_pixel(x, y);
  }
  return white_count / (2.0 * (width + height));
}

/// Without a palette, 255 is the void label if it borders on ids that are much smaller, and is an
/// ordinary value among levels such as 85, 170 and 255.
void erase_void_label(const ValueImage& image, PixelsByValue& pixels_by_value) {
  constexpr PixelValue kMaxIdBesideVoid = 63;
  if (pixels_by_value.size() < 2) return;  // The foreground of a binary mask.
  pixels_by_value.erase(kVoidColor);
  const auto void_entry = pixels_by_value.find(kVoidIndex);
  if (void_entry == pixels_by_value.end()) return;
  const bool has_small_ids = void_entry != pixels_by_value.begin() &&
                             std::next(void_entry) == pixels_by_value.end() &&
                             std::prev(void_entry)->first <= kMaxIdBesideVoid;
  if (!image.palette.empty() || (has_small_ids && void_entry->second.touches_other_value)) {
    pixels_by_value.erase(void_entry);
  }
}

}  // namespace

MaskImage decode_mask_image(std::string_view bytes) {
  const Raster raster = decode_raster(bytes, parse_image_header(bytes));
  ValueImage image = std::visit(
      [&](const auto& samples) { return read_pixel_values(samples, raster); }, raster.samples);
  PixelsByValue pixels_by_value = collect_value_pixels(image);
  if (const auto foreground = find_blended_foreground(image, pixels_by_value)) {
    threshold_values(image, *foreground);
    pixels_by_value = collect_value_pixels(image);
  }

  MaskImage result{.size = image.size, .white_border_fraction = measure_white_border(image)};
  if (pixels_by_value.size() > 1 && result.white_border_fraction > kMinBackgroundBorderFraction) {
    std::erase_if(pixels_by_value, [&](const auto& entry) { return image.is_white(entry.first); });
    result.white_border_fraction = 0;
  }
  erase_void_label(image, pixels_by_value);
  for (auto& [value, pixels] : pixels_by_value) {
    result.regions.push_back({value < kColorFlag ? std::optional<Index>(value) : std::nullopt,
                              image.get_color(value),
                              rle_from_spans(image.size, std::move(pixels.spans))});
  }
  return result;
}

std::vector<Rle> decode_instances(const std::string& bytes) {
  std::vector<Rle> masks;
  for (MaskRegion& region : decode_mask_image(bytes).regions) {
    masks.push_back(std::move(region.mask));
  }
  return masks;
}

}  // namespace falconet
