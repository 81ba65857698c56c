#include "falconet/data/io/raster.h"

#include <algorithm>
#include <cerrno>
#include <new>

#include "falconet/data/io/jpeg.h"
#include "falconet/data/io/png_bmp.h"
#include "falconet/data/io/tiff.h"
#include "falconet/data/io/webp.h"

namespace falconet {
namespace {

Raster apply_orientation(Raster raster, const Orientation& orientation) {
  if (orientation == Orientation{}) return raster;
  const Index width = raster.size.width;
  const Index height = raster.size.height;
  const Index channel_count = raster.channel_count;
  const auto permute_pixels = [&](auto& samples) {
    const auto stored = samples;
    const auto* pixel = stored.data();
    for (Index y = 0; y < height; ++y) {
      for (Index x = 0; x < width; ++x, pixel += channel_count) {
        const Index u = orientation.flip_x ? width - 1 - x : x;
        const Index v = orientation.flip_y ? height - 1 - y : y;
        const Index output_index = orientation.transpose ? u * height + v : v * width + u;
        std::copy_n(pixel, channel_count, &samples[channel_count * output_index]);
      }
    }
  };
  std::visit(permute_pixels, raster.samples);
  if (orientation.transpose) std::swap(raster.size.width, raster.size.height);
  return raster;
}

Raster decode_stored_pixels(std::string_view bytes, const ImageHeader& header, int jpeg_reduction) {
  switch (header.format) {
    case ImageFormat::jpeg:
      return decode_jpeg(bytes, jpeg_reduction);
    case ImageFormat::tiff:
      return decode_tiff(bytes);
    case ImageFormat::webp:
      return decode_webp(bytes);
    case ImageFormat::png:
    case ImageFormat::bmp:
      break;
  }
  return decode_png_or_bmp(bytes, header);
}

}  // namespace

Raster decode_raster(std::string_view bytes, const ImageHeader& header, int jpeg_reduction) {
  return apply_orientation(decode_stored_pixels(bytes, header, jpeg_reduction), header.orientation);
}

void throw_if_out_of_memory() {
  if (errno == ENOMEM) throw std::bad_alloc();
}

}  // namespace falconet
