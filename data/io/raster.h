// The output of every image decoder: a file's samples, before they are interpreted as colors,
// depths or mask values.
#pragma once

#include <array>
#include <cstdint>
#include <variant>
#include <vector>

#include "falconet/core/base/index.h"
#include "falconet/data/io/image_header.h"

namespace falconet {

using Rgb = std::array<std::uint8_t, 3>;

struct Raster {
  ImageSize size;
  int channel_count = 1;  ///< Gray, gray and alpha, RGB, or RGB and alpha.
  /// [height, width, channel_count]. Signed and 32-bit integers are stored as floats.
  std::variant<std::vector<std::uint8_t>, std::vector<std::uint16_t>, std::vector<float>> samples;
  std::vector<Rgb> palette;       ///< If not empty, a gray level is an index into it.
  bool is_premultiplied = false;  ///< Whether the colors are already multiplied by alpha.

  bool has_alpha() const { return channel_count % 2 == 0; }
  int color_channel_count() const { return channel_count < 3 ? 1 : 3; }
  Index pixel_count() const { return Index{size.width} * size.height; }
};

/// Decodes an image file and applies its orientation. A JPEG is decoded at 1 / `jpeg_reduction`
/// scale. Throws Error if the data is corrupt, and std::bad_alloc if memory is exhausted.
Raster decode_raster(std::string_view bytes, const ImageHeader& header, int jpeg_reduction = 1);

/// Throws std::bad_alloc if errno is ENOMEM. Reset errno before calling a decoder that reports a
/// failed allocation as it does corrupt data.
void throw_if_out_of_memory();

}  // namespace falconet
