#include "falconet/data/visualization/primitives.h"

#include <stb_easy_font.h>

#include <cmath>
#include <mdspan>

#include "falconet/data/transforms/affine_transform.h"

namespace falconet {
namespace {

constexpr RgbColor kTextColor{0, 0, 0};
constexpr int kPixelsPerLineWidth = 480;
constexpr int kLabelHeight = 11;  // Pixels at a text scale of 1.

}  // namespace

int get_line_width(const Image& image) {
  return static_cast<int>(
      ceil_div(std::max(image.size.width, image.size.height), kPixelsPerLineWidth));
}

void fill_box(Image& image, const Box& box, const RgbColor& color, double opacity) {
  const PixelRect rect = PixelRect::from_size(image.size).get_overlapping_pixels(box);
  const std::mdspan pixels(image.rgb.data(), image.size.height, image.size.width, 3);
  for (int y = rect.y1; y < rect.y2; ++y) {
    for (int x = rect.x1; x < rect.x2; ++x) {
      for (int channel = 0; channel < 3; ++channel) {
        std::uint8_t& value = pixels[y, x, channel];
        value = static_cast<std::uint8_t>(value + opacity * (color[channel] - value) + 0.5);
      }
    }
  }
}

void draw_box(Image& image, const Box& box, int line_width, const RgbColor& color) {
  const auto [x1, y1, x2, y2] = box;
  fill_box(image, {x1, y1, x2, y1 + line_width}, color);
  fill_box(image, {x1, y2 - line_width, x2, y2}, color);
  fill_box(image, {x1, y1, x1 + line_width, y2}, color);
  fill_box(image, {x2 - line_width, y1, x2, y2}, color);
}

void draw_line(Image& image, Point from, Point to, int line_width, const RgbColor& color) {
  // One step per pixel of length, capped so that a distant endpoint cannot cause a long loop.
  const int step_count =
      1 + static_cast<int>(std::min(std::hypot(to.x - from.x, to.y - from.y),
                                    4.0 * (image.size.width + image.size.height)));
  for (int step = 0; step <= step_count; ++step) {
    const double fraction = 1.0 * step / step_count;
    const double x = std::round(std::lerp(from.x, to.x, fraction) - line_width / 2.0);
    const double y = std::round(std::lerp(from.y, to.y, fraction) - line_width / 2.0);
    fill_box(image, {x, y, x + line_width, y + line_width}, color);
  }
}

std::string transliterate_to_ascii(std::string_view text) {
  constexpr std::string_view kBaseLetters =  // For U+00C0 to U+017F.
      "AAAAAAACEEEEIIIIDNOOOOOxOUUUUY?saaaaaaaceeeeiiiidnooooo?ouuuuy?y"
      "AaAaAaCcCcCcCcDdDdEeEeEeEeEeGgGgGgGgHhHhIiIiIiIiIiIiJjKkkLlLlLlL"
      "lLlNnNnNnnNnOoOoOoOoRrRrRrSsSsSsSsTtTtTtUuUuUuUuUuUuWwYyYZzZzZzs";
  std::string ascii;
  unsigned char previous_byte = 0;
  for (const unsigned char byte : text) {
    if (byte < 0x80 || byte >= 0xC0) {
      ascii += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '?';
    } else if (previous_byte >= 0xC3 && previous_byte <= 0xC5) {
      ascii.back() = kBaseLetters[64 * (previous_byte - 0xC3) + byte - 0x80];
    } else if (previous_byte == 0xCC) {
      ascii.pop_back();  // A combining diacritic, as in macOS file names.
    }
    previous_byte = byte;
  }
  return ascii;
}

void draw_label(Image& image, std::string text, const Box& box, int text_scale,
                const RgbColor& background) {
  const double width = text_scale * (stb_easy_font_width(text.data()) + 3);
  const double height = text_scale * kLabelHeight;
  const double left = std::max(std::min(box.x1, image.size.width - width), 0.0);
  const double top = std::max(box.y1 - height, 0.0);
  fill_box(image, {left, top, left + width, top + height}, background);

  // stb_easy_font renders a glyph as axis-aligned quads, each with four vertices in clockwise
  // order.
  struct Vertex {
    float x, y, z;
    std::uint32_t color;
  };
  constexpr int kMaxQuadsPerGlyph = 16;
  std::vector<std::array<Vertex, 4>> quads(kMaxQuadsPerGlyph * text.size());
  quads.resize(stb_easy_font_print(2, 1, text.data(), nullptr, quads.data(),
                                   static_cast<int>(std::span(quads).size_bytes())));
  const AxisAlignedTransform font_to_image{{1.0 * text_scale, left}, {1.0 * text_scale, top}};
  for (const std::array<Vertex, 4>& quad : quads) {
    fill_box(image, font_to_image(Box{quad[0].x, quad[0].y, quad[2].x, quad[2].y}), kTextColor);
  }
}

}  // namespace falconet
