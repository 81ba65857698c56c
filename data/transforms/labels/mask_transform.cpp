#include "falconet/data/transforms/labels/mask_transform.h"

#include <numeric>
#include <ranges>

#include "falconet/data/transforms/labels/box_transform.h"

namespace falconet {
namespace {

/// Rounding the image size clips up to half a pixel from a box; only a crop clips more.
bool is_cropped(const Box& unclipped, const Box& clipped) {
  return std::max(unclipped.width() - clipped.width(), unclipped.height() - clipped.height()) > 0.5;
}

}  // namespace

void MaskTransform::apply(const LabelSource& source, TransformedObjects& instances, Sample&) const {
  const AffineTransform& affine = source.transform.affine;
  const PixelRect& region = source.transform.visible_region;
  for (auto&& [annotation, patch, instance] :
       std::views::zip(source.record.annotations, source.masks, instances)) {
    if (!patch || !instance) continue;
    std::optional<Mask> mask;
    if (affine.has_rotation() || is_cropped(affine(annotation.box), instance->box)) {
      mask = warp_mask(*patch, affine, region);
      const double visible_area = std::accumulate(mask->values.begin(), mask->values.end(), 0.0);
      const double total_area = std::max(compute_warped_area(*patch, affine), 1.0);
      instance->crowd = annotation.ignored() || visible_area / total_area < kMinVisibleFraction;
      instance->box =
          region.get_overlapping_pixels(compute_foreground_box(*mask)).clip(instance->box);
      if (instance->box.shorter_side() < kMinInstanceSize) instance.reset();
    }
    if (!output_masks_ || !instance || instance->crowd) continue;
    if (mini_mask_size_ > 0) {
      instance->mask = warp_to_mini_mask(*patch, affine, instance->box, mini_mask_size_);
    } else {
      instance->mask = mask ? std::move(*mask) : warp_mask(*patch, affine, region);
    }
  }
}

}  // namespace falconet
