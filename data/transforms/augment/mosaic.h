// Mosaic augmentation: four images on one canvas.
#pragma once

#include "falconet/data/transforms/augment/sampling_context.h"

namespace falconet {

/// Splits the canvas into four tiles at a random point. Image `image_index` takes the top-left tile
/// and three random partners take the others, each with its own random affine transform.
MixComponents sample_mosaic(Index image_index, SamplingContext& context);

}  // namespace falconet
