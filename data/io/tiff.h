// TIFF files, through libtiff: strips or tiles, with any compression that the library supports.
#pragma once

#include "falconet/core/base/files.h"
#include "falconet/data/io/raster.h"

namespace falconet {

bool has_tiff_extension(const Path& path);

/// True for RGB and palette files, and false for an unreadable one.
bool is_color_tiff(const Path& path);

/// Rejects a truncated file, and a stack of pages or of bands, of which no one is the image.
ImageHeader parse_tiff_header(std::string_view bytes);

/// Decodes the first page. Does not apply the orientation.
Raster decode_tiff(std::string_view bytes);

}  // namespace falconet
