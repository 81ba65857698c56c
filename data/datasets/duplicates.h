#pragma once

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// Detects data leakage: warns about each image file of `second` that is identical to one of
/// `first`.
std::vector<Problem> find_duplicate_images(const Dataset& first, const Dataset& second);

/// Pairs of indices of images that show the same photo: identical files, and the augmented copies
/// SOURCE.rf.HASH.jpg that Roboflow exports. Each copy is paired with one other member of its set.
std::vector<std::pair<Index, Index>> find_image_copies(const Dataset& dataset);

}  // namespace falconet
