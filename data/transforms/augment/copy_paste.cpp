#include "falconet/data/transforms/augment/copy_paste.h"

#include <cmath>
#include <ranges>

#include "falconet/data/masks/mask_patch.h"

namespace falconet {
namespace {

constexpr double kMaxOccludedFraction = 0.5;  ///< Of the area of an existing object's box.

/// The value of `alpha`, a mask at input resolution, at `point`; 0 outside its frame.
float get_alpha(const Mask& alpha, Point point) {
  const auto column = static_cast<Index>(std::floor(point.x - alpha.frame.x1));
  const auto row = static_cast<Index>(std::floor(point.y - alpha.frame.y1));
  const bool is_inside =
      column >= 0 && column < alpha.grid.width && row >= 0 && row < alpha.grid.height;
  return is_inside ? alpha.values[row * alpha.grid.width + column] : 0;
}

/// Multiplies the object's mask by 1 - alpha and tightens its box. A fully occluded object becomes
/// an ignore region.
void occlude_object(Object& object, const Mask& alpha) {
  if (!object.mask || intersection_area(object.box, alpha.frame) == 0) return;
  Mask& mask = *object.mask;
  float* value = mask.values.data();
  for (int row = 0; row < mask.grid.height; ++row) {
    for (int column = 0; column < mask.grid.width; ++column) {
      *value++ *= 1 - get_alpha(alpha, get_cell_box(mask, row, column).centre());
    }
  }
  const Box visible_box = intersection(compute_foreground_box(mask), object.box);
  if (visible_box.shorter_side() > 0) {
    object.box = visible_box;
  } else {
    object.crowd = true;
    object.mask.reset();
  }
}

}  // namespace

void add_copy_paste_layer(MixComponents& components, const MixComponents& layer) {
  for (const MixComponent& component : layer) {
    components.emplace_back(component).is_paste_source = true;
  }
}

void paste_instances(const LabelSource& source, TransformedObjects instances,
                     const Tensor& source_pixels, const Tensor& pixels,
                     std::vector<Object>& objects) {
  for (auto&& [instance, patch] : std::views::zip(instances, source.masks)) {
    if (!patch || !instance || !instance->mask || !can_paste(instance->box, objects)) continue;
    // The instance's own mask may be a mini-mask, which is too coarse to blend with.
    const Mask alpha = warp_mask(*patch, source.transform.affine, source.transform.visible_region);
    composite_instance(source_pixels, alpha, pixels, objects);
    objects.push_back(std::move(*instance));
  }
}

bool can_paste(const Box& box, std::span<const Object> objects) {
  return std::ranges::none_of(objects, [&](const Object& object) {
    return intersection_area(box, object.box) > kMaxOccludedFraction * object.box.area();
  });
}

void composite_instance(const Tensor& source_pixels, const Mask& alpha, const Tensor& pixels,
                        std::span<Object> objects) {
  const Index channel_count = pixels.size(3);
  const float* weight = alpha.values.data();
  for (Index row = 0; row < alpha.grid.height; ++row) {
    const Index offset =
        ((std::lround(alpha.frame.y1) + row) * pixels.size(2) + std::lround(alpha.frame.x1)) *
        channel_count;
    const float* source = source_pixels.data<float>() + offset;
    float* destination = pixels.data<float>() + offset;
    for (Index column = 0; column < alpha.grid.width; ++column, ++weight) {
      for (Index c = 0; c < channel_count; ++c, ++source, ++destination) {
        *destination += *weight * (*source - *destination);
      }
    }
  }
  for (Object& object : objects) occlude_object(object, alpha);
}

}  // namespace falconet
