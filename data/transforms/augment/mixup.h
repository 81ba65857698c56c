// Mixup: a weighted blend of two images. Each instance's loss is scaled by its image's weight.
#pragma once

#include "falconet/data/transforms/augment/sampling_context.h"

namespace falconet {

/// Draws the weight (lambda) of the first image from Beta(1.5, 1.5).
double sample_mixup_weight(Random& random);

/// Sets the weight of `components` to `weight`, and appends `layer` with weight 1 - `weight`.
void add_mixup_layer(MixComponents& components, double weight, const MixComponents& layer);

}  // namespace falconet
