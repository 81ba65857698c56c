// Holdout and k-fold splits. Copies of one photo (see find_image_copies) stay in one split. The
// splits do not depend on the seed or on the location of the files.
#pragma once

#include "falconet/data/datasets/dataset.h"

namespace falconet {

struct Splits {
  Dataset train;
  Dataset val;            ///< `val.categories` starts with `train.categories`.
  bool held_out = false;  ///< True if `val` was held out from the training data.
};

/// SplitBy::object groups images by object id, so validation has only unseen objects.
enum class SplitBy { image, object };

/// By object if the dataset's task requires that. Otherwise by image.
SplitBy get_default_split(const Dataset& data);

/// Partitions `dataset` into `fold_count` folds of nearly equal size, and uses the 0-based
/// `fold_index` for validation. The dataset's warnings go to `train`.
Splits fold(const Dataset& dataset, int fold_index, int fold_count, SplitBy split_by);

/// Holds out 20% for validation: by object if the dataset's task requires that and the object ids
/// are known, and otherwise by image.
Splits hold_out(Dataset dataset);

}  // namespace falconet
