#pragma once

#include <span>

#include "falconet/data/masks/rle.h"

namespace falconet {

/// Decodes the `rle` of a Label Studio brush region: a run-length-encoded RGBA image of `size`,
/// whose foreground is the pixels with nonzero alpha.
Rle decode_brush_mask(std::span<const std::uint8_t> bytes, ImageSize size);

}  // namespace falconet
