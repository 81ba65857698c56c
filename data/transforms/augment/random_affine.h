// Geometric augmentation of one image: flip, scale, aspect ratio, rotation and translation.
#pragma once

#include <span>

#include "falconet/data/transforms/augment/sampling_context.h"

namespace falconet {

/// The resize of inference, with random flips.
ImageTransform sample_flip(ImageSize original_size, SamplingContext& context);

/// A random affine transform that positions the image in `tile`, a region of the canvas, and crops
/// it to that region. Before the random shift, a smaller image lies entirely inside the tile, and a
/// larger image covers the tile.
ImageTransform sample_affine_in_tile(ImageSize original_size, const PixelRect& tile,
                                     SamplingContext& context);

/// The resize or center crop of inference, randomly flipped, scaled and rotated about its center,
/// and shifted. The output has no padding: it shows the pixels outside the crop, and replicates the
/// border beyond the image. If none of `focus_points` is visible, the view shifts to a random one.
ImageTransform sample_centered_view(ImageSize original_size, std::span<const Point> focus_points,
                                    SamplingContext& context);

}  // namespace falconet
