// PNG and BMP files, through stb_image.
#pragma once

#include "falconet/data/io/raster.h"

namespace falconet {

// These two reject a truncated file, whose missing part stb_image would fill with black.
ImageHeader parse_png_header(std::string_view bytes);
ImageHeader parse_bmp_header(std::string_view bytes);

/// Does not apply the orientation. An indexed PNG is returned as its indices and its palette.
Raster decode_png_or_bmp(std::string_view bytes, const ImageHeader& header);

}  // namespace falconet
