#pragma once

#include "falconet/data/masks/rle.h"

namespace falconet {

/// The 8-connected components of `mask`, in column-major order of their first pixels.
std::vector<Rle> split_components(const Rle& mask);

/// Swaps foreground and background.
Rle invert_mask(Rle mask);

}  // namespace falconet
