#include "falconet/data/transforms/decoded_image.h"

#include "falconet/data/io/input.h"
#include "falconet/data/rgbd/streams.h"
#include "falconet/data/transforms/image_transform.h"

namespace falconet {
namespace {

/// Resamples `image`, which `reduction` describes, to `scale` pixels per original pixel.
Image downscale_image(Image image, const Reduction& reduction, double scale) {
  const auto& [original_size, factor, origin] = reduction;
  if (scale == 1 && factor == 1) return image;
  const AffineTransform transform = AffineTransform::from_axis_aligned(
      {{scale * factor, scale * origin.x}, {scale * factor, scale * origin.y}});
  const ImageSize size = scale_size(original_size, scale);
  return {size, resample_to_bytes<3>(image.rgb, image.size, transform, PixelRect::from_size(size))};
}

}  // namespace

Index DecodedImage::byte_count() const {
  Index total = 0;
  for (const Image& image : stream_images) total += std::ssize(image.rgb);
  for (const std::optional<MaskPatch>& mask : masks) {
    total += sizeof(mask) + (mask ? mask->coverage.size() : 0);
  }
  return total;
}

DecodedImage render_and_downscale(const Scene& scene, const Preprocessing& preprocessing,
                                  double max_scale) {
  const Reduction reduction = scene.reduction.value_or(Reduction{scene.image.size});
  const ImageTransform resize = compute_resize_transform(reduction.original_size, preprocessing);
  const AffineTransform to_original =
      AffineTransform{}.prepend_inverse(resize.affine.to_axis_aligned());
  const PixelRect crop_region =
      PixelRect::from_size(reduction.original_size)
          .get_overlapping_pixels(to_original(resize.visible_region.box()));
  DecodedImage decoded{.scale = std::min(max_scale, 1.0 / reduction.factor),
                       .streams = preprocessing.streams,
                       .stream_images = render_streams(scene, preprocessing, crop_region)};
  for (Image& image : decoded.stream_images) {
    image = downscale_image(std::move(image), reduction, decoded.scale);
  }
  return decoded;
}

std::vector<std::optional<MaskPatch>> decode_masks(const ImageRecord& record, double scale) {
  std::vector<std::optional<MaskPatch>> patches;
  for (const Annotation& annotation : record.annotations) {
    std::optional<MaskPatch>& patch = patches.emplace_back();
    if (!annotation.segmentation || annotation.ignored()) continue;
    const Rle mask = with_error_context(
        record.file_name, [&] { return to_rle(*annotation.segmentation, record.size); });
    if (area(mask) > 0) patch = make_mask_patch(mask, scale);
  }
  return patches;
}

}  // namespace falconet
