// The exponential moving average (EMA) of a model's weights.
#pragma once

#include "falconet/layers/modules/module.h"

namespace falconet {

/// ema = (1 - weight) * ema + weight * source, for every parameter and buffer of two modules with
/// the same architecture. `weight` is 1 - decay.
void update_ema(const Module& ema, const Module& source, double weight);

}  // namespace falconet
