#include "falconet/data/transforms/augment/random_affine.h"

namespace falconet {
namespace {

/// Random flips, scale and aspect ratio about the origin, composed with the scale of `resize`.
AxisAlignedTransform sample_flip_and_scale(const ImageTransform& resize, SamplingContext& context) {
  const Augmentation& augmentation = context.augmentation;
  Random& random = context.random;
  const double sign_x = random.sample_bernoulli(augmentation.flip) ? -1 : 1;
  const double sign_y = random.sample_bernoulli(augmentation.vertical_flip) ? -1 : 1;
  const double scale_factor =
      std::exp(random.uniform(std::log(augmentation.min_scale), std::log(augmentation.max_scale)));
  const double stretch = std::exp(random.uniform(-augmentation.stretch, augmentation.stretch) / 2);
  const double scale = resize.scale() * scale_factor;
  return {{sign_x * scale * stretch}, {sign_y * scale / stretch}};
}

/// Sets the translation of `affine` so that, along each axis, the bounding box of the transformed
/// image starts get_offset(image_length, tile_length) pixels into `tile`. Crops to `tile`.
template <class GetOffset>
ImageTransform position_in_tile(ImageSize original_size, AffineTransform affine,
                                const PixelRect& tile, ImageSize canvas_size,
                                const GetOffset& get_offset) {
  const Box extent = affine(PixelRect::from_size(original_size).box());
  const auto [width, height] = round_size(extent.width(), extent.height());
  const double left = tile.x1 + get_offset(width, tile.width());
  const double top = tile.y1 + get_offset(height, tile.height());
  affine.translation = {left - std::round(extent.x1), top - std::round(extent.y1)};
  return {affine, tile.get_overlapping_pixels({left, top, left + width, top + height}),
          canvas_size};
}

/// Applies the smallest translation that puts `point` in the central 80% of the visible region.
void shift_into_view(Point point, ImageTransform& transform) {
  const Box view = transform.visible_region.box();
  const Point current = transform.affine(point);
  const auto clamp_to_interior = [](double value, double low, double high) {
    return std::clamp(value, std::lerp(low, high, 0.1), std::lerp(low, high, 0.9));
  };
  transform.affine.translation.x += clamp_to_interior(current.x, view.x1, view.x2) - current.x;
  transform.affine.translation.y += clamp_to_interior(current.y, view.y1, view.y2) - current.y;
}

}  // namespace

ImageTransform sample_flip(ImageSize original_size, SamplingContext& context) {
  const ImageTransform resize = compute_resize_transform(original_size, context.preprocessing);
  const auto affine = AffineTransform::from_axis_aligned(sample_flip_and_scale(resize, context));
  return position_in_tile(original_size, affine, PixelRect::from_size(resize.size), resize.size,
                          [](int, int) { return 0; });
}

ImageTransform sample_affine_in_tile(ImageSize original_size, const PixelRect& tile,
                                     SamplingContext& context) {
  const Augmentation& augmentation = context.augmentation;
  Random& random = context.random;
  const ImageTransform resize = compute_resize_transform(original_size, context.preprocessing);
  auto affine = AffineTransform::from_axis_aligned(sample_flip_and_scale(resize, context));
  if (augmentation.rotation > 0) {
    const double degrees = random.uniform(-1, 1) * augmentation.rotation;
    affine = affine.then(AffineTransform::from_rotation(degrees));
  }
  const auto sample_offset = [&](int image_length, int tile_length) {
    const double offset = random.uniform() * (tile_length - image_length);
    return std::round(offset + random.uniform(-1, 1) * augmentation.shift * tile_length);
  };
  return position_in_tile(original_size, affine, tile, context.canvas_size, sample_offset);
}

ImageTransform sample_centered_view(ImageSize original_size, std::span<const Point> focus_points,
                                    SamplingContext& context) {
  const Augmentation& augmentation = context.augmentation;
  Random& random = context.random;
  ImageTransform view = compute_resize_transform(original_size, context.preprocessing);
  const PixelRect region = view.visible_region;
  const Point center = region.box().centre();
  const Point original_center = view.affine.inverse()(center);

  AxisAlignedTransform aligned = sample_flip_and_scale(view, context);
  const auto sample_shift = [&](int length) {
    return random.uniform(-1, 1) * augmentation.shift * length;
  };
  aligned.x.offset = center.x + sample_shift(region.width()) - aligned.x(original_center.x);
  aligned.y.offset = center.y + sample_shift(region.height()) - aligned.y(original_center.y);
  const double degrees = random.uniform(-1, 1) * augmentation.rotation;
  view.affine = AffineTransform::from_axis_aligned(aligned).then(
      AffineTransform::from_rotation(degrees, center));
  view.border_mode = BorderMode::replicate;

  const auto is_visible = [&](Point point) { return region.contains(view.affine(point)); };
  if (augmentation.needs_canvas() && !focus_points.empty() &&
      std::ranges::none_of(focus_points, is_visible)) {
    shift_into_view(focus_points[random.below(std::ssize(focus_points))], view);
  }
  return view;
}

}  // namespace falconet
