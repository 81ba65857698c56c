// Maps ground truth from the image that was annotated to the image that is on disk.
#pragma once

#include "falconet/data/io/image_header.h"
#include "falconet/data/masks/rle.h"

namespace falconet {

/// Applies `orientation` to an image of `source_size`, then resizes the result to `target_size`.
struct AlignmentTransform {
  ImageSize source_size;
  Orientation orientation;
  ImageSize target_size;

  Point apply(Point point) const;
  Box apply(const Box& box) const;

  /// Nearest-neighbor resampling. `mask` must have the size `source_size`.
  Rle apply(const Rle& mask) const;

  /// The factor by which areas change.
  double get_area_scale() const;
};

}  // namespace falconet
