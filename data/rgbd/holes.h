#pragma once

#include "falconet/data/rgbd/depth.h"

namespace falconet {

/// Inpaints each non-finite value by interpolating the nearest finite values, or with 0 if the
/// image has none.
ScalarImage fill_holes(ScalarImage image);

}  // namespace falconet
