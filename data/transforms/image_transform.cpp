#include "falconet/data/transforms/image_transform.h"

#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

ImageTransform compute_center_crop_transform(ImageSize original_size, double crop_fraction,
                                             int image_size) {
  const auto [width, height] = original_size;
  const double scale = image_size / (crop_fraction * std::min(width, height));
  // The offset is an integer, so that the crop adds no interpolation blur.
  const auto center_axis = [&](int length) {
    return AxisTransform{scale, std::round((image_size - scale * length) / 2)};
  };
  const ImageSize size{image_size, image_size};
  return {AffineTransform::from_axis_aligned({center_axis(width), center_axis(height)}),
          PixelRect::from_size(size), size};
}

}  // namespace

void validate(const Preprocessing& preprocessing) {
  require_in_range("image_size", preprocessing.image_size, 1, kMaxInputSize);
  require_in_range("max_aspect", preprocessing.max_aspect, 1, 10);
  if (preprocessing.crop != 0) require_in_range("a nonzero crop", preprocessing.crop, kMinCrop, 1);
  require_in_range("the number of streams", preprocessing.streams.size(), 1, kMaxStreams);
}

ImageSize scale_size(ImageSize size, double scale) {
  return round_size(size.width * scale, size.height * scale);
}

ImageSize round_size(double width, double height) {
  const auto round_length = [](double length) {
    return std::max(static_cast<int>(length + 0.5), 1);
  };
  return {round_length(width), round_length(height)};
}

ImageTransform compute_resize_transform(ImageSize original_size,
                                        const Preprocessing& preprocessing) {
  const auto [shorter, longer] = std::minmax(original_size.width, original_size.height);
  require(shorter > 0, "cannot resize a {} x {} image: it has no pixels", original_size.width,
          original_size.height);
  const int image_size = preprocessing.image_size;
  if (preprocessing.crop > 0) {
    return compute_center_crop_transform(original_size, preprocessing.crop, image_size);
  }
  const double scale =
      preprocessing.fit == FitSide::longer || preprocessing.square
          ? 1.0 * image_size / longer
          : std::min(1.0 * image_size / shorter, preprocessing.max_aspect * image_size / longer);
  const ImageSize resized = scale_size(original_size, scale);
  return {AffineTransform::from_scale(scale), PixelRect::from_size(resized),
          preprocessing.square ? ImageSize{image_size, image_size} : resized};
}

}  // namespace falconet
