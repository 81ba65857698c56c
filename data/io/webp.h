// WebP files, through libwebp.
#pragma once

#include "falconet/data/io/raster.h"

namespace falconet {

/// Rejects a truncated or animated file.
ImageHeader parse_webp_header(std::string_view bytes);

/// Does not apply the orientation.
Raster decode_webp(std::string_view bytes);

}  // namespace falconet
