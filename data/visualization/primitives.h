// Drawing primitives: boxes, lines and text labels. All of them clip to the image.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "falconet/data/io/image.h"

namespace falconet {

using RgbColor = std::array<std::uint8_t, 3>;

/// The line width and text scale for `image`: 1 for every 480 pixels of its longer side.
int get_line_width(const Image& image);

/// Alpha-blends `color` into every pixel that `box` touches.
void fill_box(Image& image, const Box& box, const RgbColor& color, double opacity = 1);

/// Draws the border of `box`, inside the box.
void draw_box(Image& image, const Box& box, int line_width, const RgbColor& color);

void draw_line(Image& image, Point from, Point to, int line_width, const RgbColor& color);

/// Converts UTF-8 to the font's character set, ASCII. Latin letters lose their diacritics, and any
/// other character becomes one question mark.
std::string transliterate_to_ascii(std::string_view text);

/// Draws black ASCII `text` on a `background` rectangle above `box`, shifted to stay in the image.
void draw_label(Image& image, std::string text, const Box& box, int text_scale,
                const RgbColor& background);

}  // namespace falconet
