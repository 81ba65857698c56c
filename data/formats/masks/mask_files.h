// Finds the mask files of a dataset and the image of each.
#pragma once

#include "falconet/data/formats/source.h"

namespace falconet {

struct ImageMaskFiles {
  std::vector<Path> masks;
  std::optional<Path> class_mask;  ///< From Pascal VOC's SegmentationClass.
};

struct MaskLayout {
  std::map<Path, ImageMaskFiles> files_by_image;
  std::vector<Path> images;       ///< All images that are not masks.
  std::vector<Problem> warnings;  ///< One per mask file that has no unique image.
  bool has_file_per_instance = false;
};

/// The masks of the image NAME are:
///
///   one file            masks/NAME, NAME_mask or mask_NAME; the image may be NAME_image
///   one per instance    NAME/masks/*, masks/NAME/* or masks/NAME_0, masks/NAME_1, ...
///   one per class       masks/CLASS/NAME
MaskLayout find_mask_layout(const Source& source);

}  // namespace falconet
