#include "falconet/data/transforms/augment/multi_scale.h"

#include "falconet/core/base/quantile.h"
#include "falconet/data/io/limits.h"
#include "falconet/data/transforms/image_transform.h"

namespace falconet {
namespace {

constexpr int kSizeStep = Preprocessing::kSizeMultiple;

/// The upper quartiles of the widths and of the heights of the resized images.
ImageSize compute_typical_size(const Dataset& dataset, const Preprocessing& preprocessing) {
  if (preprocessing.square) return {preprocessing.image_size, preprocessing.image_size};
  std::vector<int> widths;
  std::vector<int> heights;
  for (const ImageRecord& record : dataset.images) {
    const auto [width, height] = compute_resize_transform(record.size, preprocessing).size;
    widths.push_back(width);
    heights.push_back(height);
  }
  return {static_cast<int>(quantile(widths, 0.75)), static_cast<int>(quantile(heights, 0.75))};
}

/// The positive size nearest to image_size * factor that is a multiple of kSizeStep below
/// `image_size`.
int reduce_image_size(int image_size, double factor) {
  const int step_count = static_cast<int>(std::lround((1 - factor) * image_size / kSizeStep));
  return image_size - kSizeStep * std::min(step_count, (image_size - 1) / kSizeStep);
}

}  // namespace

MultiScaleSampler::MultiScaleSampler(const Dataset& dataset, const Preprocessing& preprocessing,
                                     const Augmentation& augmentation)
    : preprocessing_(preprocessing),
      image_sizes_(get_jittered_sizes(preprocessing.image_size, augmentation.size_jitter)),
      typical_size_(compute_typical_size(dataset, preprocessing)) {}

InputSize MultiScaleSampler::sample_input_size(double size_factor, Random random) const {
  Preprocessing preprocessing = preprocessing_;
  preprocessing.image_size =
      reduce_image_size(image_sizes_[random.below(std::ssize(image_sizes_))], size_factor);
  const auto scale_length = [&](Index length) {
    const Index scaled = ceil_div(length * preprocessing.image_size, preprocessing_.image_size);
    return static_cast<int>(preprocessing.square ? scaled : round_up(scaled, kSizeStep));
  };
  return {preprocessing, {scale_length(typical_size_.width), scale_length(typical_size_.height)}};
}

double MultiScaleSampler::get_max_resize_scale(ImageSize original_size) const {
  Preprocessing preprocessing = preprocessing_;
  preprocessing.image_size = image_sizes_.back();
  return compute_resize_transform(original_size, preprocessing).scale();
}

std::vector<int> get_jittered_sizes(int image_size, double jitter) {
  std::vector<int> sizes;
  for (int size = kSizeStep; size <= std::min(2 * image_size, kMaxInputSize); size += kSizeStep) {
    if (1.0 * std::abs(size - image_size) / image_size <= jitter) sizes.push_back(size);
  }
  return sizes.empty() ? std::vector{image_size} : sizes;
}

}  // namespace falconet
