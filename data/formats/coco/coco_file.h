#pragma once

#include "falconet/data/formats/source.h"

namespace falconet {

/// Reads one COCO file without validation, with its categories sorted by id. Images without a
/// "split" field are in `default_split`. The result is empty if the file is JSON but not COCO.
SplitData read_coco_file(const Source& source, const Path& file, Split default_split);

}  // namespace falconet
