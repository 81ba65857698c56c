#pragma once

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// The smallest Preprocessing::crop, rounded up to 0.01, that fully contains 99% of the grasps with
/// a 5% margin; 0 if no center crop does. Pass only the training split, to avoid leaking labels.
double enclosing_crop(const Dataset& train);

}  // namespace falconet
