// The split lists of Pascal VOC's layout: ImageSets/TASK/SPLIT.txt.
#pragma once

#include "falconet/data/formats/source.h"

namespace falconet {

/// Reads the lists in `directory`, such as ImageSets/Main. Each line is a name or an image path. A
/// path is replaced by its stem if that is in `known_names`.
SplitLists read_image_sets(const Path& directory, const std::set<std::string>& known_names);

}  // namespace falconet
