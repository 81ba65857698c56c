// The form in which the loader caches an image: decoded and downscaled, but not yet augmented.
#pragma once

#include <optional>
#include <vector>

#include "falconet/data/masks/mask_patch.h"
#include "falconet/data/rgbd/scene.h"

namespace falconet {

struct DecodedImage {
  double scale = 1;  ///< Decoded pixels per original pixel; at most 1.
  std::vector<Stream> streams{Stream::rgb};
  std::vector<Image> stream_images;  ///< One per element of `streams`.
  /// One per annotation; nullopt if the annotation has no mask, or if masks are not decoded.
  std::vector<std::optional<MaskPatch>> masks;

  Index byte_count() const;
};

/// Renders the streams of `scene` and downscales them to `max_scale`, the largest number of input
/// pixels per original pixel that a transform will request. Never upscales.
DecodedImage render_and_downscale(const Scene& scene, const Preprocessing& preprocessing,
                                  double max_scale);

/// Rasterizes the segmentation of each annotation at `scale`. The result is nullopt for an
/// annotation that is ignored, or whose segmentation is missing or empty.
std::vector<std::optional<MaskPatch>> decode_masks(const ImageRecord& record, double scale);

}  // namespace falconet
