// JPEG files, through libjpeg-turbo.
#pragma once

#include "falconet/data/io/raster.h"

namespace falconet {

/// A JPEG stores blocks of 8 x 8 pixels, so the smallest decoded image has one pixel per block.
constexpr int kMaxJpegReduction = 8;

/// Rejects a truncated file. One that lacks only its end marker is complete.
ImageHeader parse_jpeg_header(std::string_view bytes);

/// Decodes to RGB at 1 / `reduction` scale, which is 1, 2, 4 or 8, by inverting only the low
/// frequencies of each block's DCT. The size is rounded up. Does not apply the orientation.
Raster decode_jpeg(std::string_view bytes, int reduction);

}  // namespace falconet
