// For the formats in which one file lists many images, such as COCO and VIA.
#pragma once

#include "falconet/data/formats/source.h"

namespace falconet {

/// Warns about the images of `source` that are not in `data`. If the source is a single file, those
/// are the images in the same directories as the listed ones.
void warn_unlisted_images(SplitData& data, const Source& source);

}  // namespace falconet
