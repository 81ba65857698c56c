// An instance mask as a cropped 8-bit bitmap, the form that resample() reads.
#pragma once

#include <cstdint>
#include <vector>

#include "falconet/data/masks/rle.h"
#include "falconet/data/transforms/affine_transform.h"

namespace falconet {

struct MaskPatch {
  AxisAlignedTransform to_patch;  ///< From original image coordinates to patch coordinates.
  ImageSize size;
  /// [height, width], in [0, 255]. The border is 0, except where the mask touches the image edge.
  std::vector<std::uint8_t> coverage;
};

/// Crops `mask`, which must not be empty, to its bounding box and downscales it by `scale`.
MaskPatch make_mask_patch(const Rle& mask, double scale);

/// The area in pixels of the entire mask after `affine`, without clipping.
double compute_warped_area(const MaskPatch& patch, const AffineTransform& affine);

/// Warps the mask by `affine` to one cell per output pixel, clipped to `visible_region`.
Mask warp_mask(const MaskPatch& patch, const AffineTransform& affine,
               const PixelRect& visible_region);

/// Warps the mask by `affine` to a grid of `grid_size` x `grid_size` cells over `box`.
Mask warp_to_mini_mask(const MaskPatch& patch, const AffineTransform& affine, const Box& box,
                       int grid_size);

/// The region of mask.frame that cell (row, column) covers.
inline Box get_cell_box(const Mask& mask, int row, int column) {
  const double width = mask.frame.width() / mask.grid.width;
  const double height = mask.frame.height() / mask.grid.height;
  const Point corner{mask.frame.x1 + column * width, mask.frame.y1 + row * height};
  return {corner.x, corner.y, corner.x + width, corner.y + height};
}

/// The bounding box of the cells with a value of at least 0.5; all zero if there are none.
Box compute_foreground_box(const Mask& mask);

}  // namespace falconet
