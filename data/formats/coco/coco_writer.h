#pragma once

#include "falconet/data/datasets/split.h"

namespace falconet {

/// Writes all splits as one COCO file, and throws if `file` exists. Data that COCO has no field for
/// is stored under extra keys, which other tools ignore. An image's "falconet" object has "split",
/// "object", and "path", "depth" and "cloud" relative to `file`. Each TaskHandler defines the extra
/// keys of its annotations.
void write_coco(const Path& file, SplitData data);

/// Writes one file per split, STEM.SPLIT.json for a `file` named STEM.json, so that other tools do
/// not train on the test images. If there is only a training split, writes `file` itself. Returns
/// the written paths. Throws, before writing anything, if one of them exists.
std::vector<Path> write_coco_splits(const Path& file, SplitData data);

}  // namespace falconet
