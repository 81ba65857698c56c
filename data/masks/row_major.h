// Converts the row-major run-length masks of annotation tools to the column-major order of an Rle.
#pragma once

#include "falconet/data/masks/rle.h"

namespace falconet {

/// A mask over a rectangle of an image.
struct RowMajorMask {
  Index left = 0;
  Index top = 0;
  Index width = 1;
  /// The begin and the end of each foreground run, as indices y * width + x in the rectangle.
  std::vector<Index> run_bounds;
};

/// The foreground pixels of `mask` that are inside an image of `size`.
std::vector<PixelSpan> get_column_spans(const RowMajorMask& mask, ImageSize size);

}  // namespace falconet
