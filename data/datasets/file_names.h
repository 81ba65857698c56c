#pragma once

#include <map>
#include <set>
#include <string>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

/// Maps each of `names` that refers to an image of `dataset` to that image's index. A name may have
/// more or fewer leading directories than the image's. The closest match is used; a tie throws.
std::map<std::string, Index> match_file_names(const std::set<std::string>& names,
                                              const Dataset& dataset);

}  // namespace falconet
