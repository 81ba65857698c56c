// The dataset statistics from which a model derives its dataset-dependent defaults.
#pragma once

#include "falconet/data/datasets/read.h"
#include "falconet/models/model.h"

namespace falconet {

/// The most objects in one image of `data`. A crowd region is not an object.
Index count_max_objects(const Dataset& data);

DatasetStatistics compute_dataset_statistics(const Splits& data);

}  // namespace falconet
