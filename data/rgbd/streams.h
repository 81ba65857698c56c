// Each input stream encodes the scene as a three-channel image, so that a backbone pretrained on
// RGB images can process it.
#pragma once

#include <array>
#include <vector>

#include "falconet/data/rgbd/scene.h"
#include "falconet/data/transforms/affine_transform.h"
#include "falconet/data/transforms/augment/color_jitter.h"

namespace falconet {

/// Renders one image of the scene's size per stream. The values within `crop_region` determine the
/// range to which depth and point cloud color are normalized.
std::vector<Image> render_streams(const Scene& scene, const Preprocessing& preprocessing,
                                  const PixelRect& crop_region);

/// channels' = matrix * channels + offset, on values in [0, 255].
struct ChannelTransform {
  std::array<std::array<float, 3>, 3> matrix;
  std::array<float, 3> offset;
};

/// How the values of `stream` change under the color jitter `color` and the warp `affine`.
ChannelTransform compute_channel_transform(Stream stream, const ColorTransform& color,
                                           const AffineTransform& affine);

}  // namespace falconet
