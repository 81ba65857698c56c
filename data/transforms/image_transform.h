// The geometry of an image within a network input, and the deterministic resize of inference.
#pragma once

#include "falconet/core/structures/batch.h"
#include "falconet/data/transforms/resample.h"

namespace falconet {

struct ImageTransform {
  AffineTransform affine;    ///< From original image coordinates to input coordinates.
  PixelRect visible_region;  ///< The input pixels that the image is written to.
  ImageSize size;            ///< The size of the input; becomes Sample::size.
  BorderMode border_mode = BorderMode::skip;

  /// Input pixels per original pixel.
  double scale() const { return std::sqrt(std::abs(affine.determinant())); }
};

/// Rounds to the nearest integers, and to at least 1 x 1.
ImageSize round_size(double width, double height);

/// Multiplies `size` by `scale` and rounds the result with round_size().
ImageSize scale_size(ImageSize size, double scale);

/// Resizes an image, or its center crop, as `preprocessing` specifies, aligned to the top left.
ImageTransform compute_resize_transform(ImageSize original_size,
                                        const Preprocessing& preprocessing);

/// Throws if a field of `preprocessing` is out of range.
void validate(const Preprocessing& preprocessing);

}  // namespace falconet
