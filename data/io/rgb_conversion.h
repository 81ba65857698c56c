// Converts a file's samples to the 8-bit RGB that the networks take.
#pragma once

#include "falconet/data/io/image.h"
#include "falconet/data/io/raster.h"

namespace falconet {

/// Expands gray levels and palette indices. Floats, and 16-bit values with options.stretch_16_bit,
/// are mapped linearly from the image's own range to [0, 255].
Image convert_to_rgb(Raster raster, const DecodeOptions& options);

}  // namespace falconet
