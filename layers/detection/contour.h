#pragma once

#include "falconet/core/structures/batch.h"

namespace falconet {

/// The 0.5 iso-contour of the largest connected component of `mask`, clockwise on screen, in the
/// pixel coordinates of `mask.frame`. Holes and smaller components are omitted. Empty if no cell
/// reaches 0.5.
Polygon trace_contour(const Mask& mask);

}  // namespace falconet
