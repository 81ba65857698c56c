#include "falconet/data/loader/loader.h"

#include <numeric>
#include <ranges>

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/io/input.h"

namespace falconet {
namespace {

/// Mosaic, mixup and copy-paste draw partners from the batch and this many preceding images. Those
/// are still cached even if the dataset exceeds the cache, so mixing adds almost no decoding.
constexpr Index kPartnerWindow = 64;

// The keys of the loader's independent random streams.
constexpr std::uint64_t kShuffleKey = 1;
constexpr std::uint64_t kAugmentationKey = 2;
constexpr std::uint64_t kReplacementKey = 4;  // The trainer uses 3.

/// Returns `options`, or throws if they are invalid or `dataset` lacks the streams they request.
LoaderOptions check_options(const Dataset& dataset, const LoaderOptions& options) {
  require(!dataset.images.empty(), "Loader: the dataset has no images");
  validate(options);
  for (const ImageRecord& record : dataset.images) {
    require(!options.preprocessing.needs_depth() || record.has_depth(),
            "{}: the input streams need depth, but {} has no depth map", dataset.source.string(),
            record.file_name);
    require(!options.preprocessing.needs_cloud() || record.has_cloud(),
            "{}: the input streams need point clouds, but {} has no point cloud",
            dataset.source.string(), record.file_name);
  }
  return options;
}

}  // namespace

Loader::Loader(const Dataset& dataset, const LoaderOptions& options)
    : dataset_(&dataset),
      options_(check_options(dataset, options)),
      pipeline_(dataset, options),
      cache_(std::ssize(dataset.images), options.cache_bytes,
             kPartnerWindow + 2 * options.batch_size) {}

Batch Loader::batch(Index step, double progress) {
  // 1. Sample the images and their augmentation. This determines which files are needed.
  const std::vector<Index> image_indices = get_image_indices(step);
  const Index position = step * options_.batch_size;
  const std::vector<Index> partner_indices = get_shuffled_indices(
      std::max<Index>(position - kPartnerWindow, 0), position + options_.batch_size);
  const Random random = Random(options_.seed).fork(kAugmentationKey).fork(step);
  const std::vector<MixComponents> samples =
      pipeline_.sample_parameters(image_indices, partner_indices, progress, random);

  // 2. Read and decode the images that are not cached. If one is unreadable, sample again.
  DecodedImages images;
  for (const MixComponents& components : samples) {
    for (const MixComponent& component : components) images[component.image_index] = nullptr;
  }
  if (!load_images(images)) return batch(step, progress);

  // 3. Augment, normalize and collate.
  return transform_and_collate(samples, images);
}

// 1. Sample.

std::vector<Index> Loader::get_image_indices(Index step) const {
  require(step >= 0 && step < Index{1} << 48, "Loader: step is {}, but must be in [0, 2^48)", step);
  return get_shuffled_indices(step * options_.batch_size, (step + 1) * options_.batch_size);
}

/// The dataset indices at positions [begin, end) of the concatenated shuffled epochs.
std::vector<Index> Loader::get_shuffled_indices(Index begin, Index end) const {
  const Index image_count = std::ssize(dataset_->images);
  std::vector<Index> permutation(image_count);
  std::vector<Index> indices;
  for (Index position = begin; position < end; ++position) {
    if (position == begin || position % image_count == 0) {
      const Index epoch = position / image_count;
      std::ranges::iota(permutation, 0);
      Random(options_.seed).fork(kShuffleKey).fork(epoch).shuffle(permutation);
    }
    // The result is the first readable image of a fixed sequence, so it does not depend on when the
    // unreadable ones were found.
    Index index = permutation[position % image_count];
    Random random = Random(options_.seed).fork(kReplacementKey).fork(position);
    while (skipped_images_.contains(index)) index = random.below(image_count);
    indices.push_back(index);
  }
  return indices;
}

// 2. Read and decode.

void Loader::preload(std::span<const Index> image_indices) {
  // In chunks, because the images may not fit in the cache.
  for (const auto chunk : std::views::chunk(image_indices, kPartnerWindow)) {
    DecodedImages images;
    for (const Index index : chunk) {
      if (!skipped_images_.contains(index)) images[index] = nullptr;
    }
    load_images(images);
  }
}

/// Sets the image of each key of `images`. Returns false if any is unreadable.
bool Loader::load_images(DecodedImages& images) {
  std::vector<Index> missing_indices;
  for (auto& [index, image] : images) {
    image = cache_.find(index);
    if (!image) missing_indices.push_back(index);
  }
  std::vector<std::string> error_causes(missing_indices.size());
  parallel_for(std::ssize(missing_indices), [&](Index i) {
    const ImageRecord& record = dataset_->images[missing_indices[i]];
    try {
      images.at(missing_indices[i]) = std::make_shared<const DecodedImage>(read_and_decode(record));
    } catch (const Error& error) {
      error_causes[i] = get_error_cause(error, record.path);
    }
  });
  cache_miss_count_ += std::ssize(missing_indices);

  bool are_all_readable = true;
  for (const auto [index, cause] : std::views::zip(missing_indices, error_causes)) {
    if (images.at(index)) {
      cache_.insert(index, images.at(index));
      continue;
    }
    // So many failures mean that the dataset is unavailable, as after a network drive disconnects.
    require(2 * (skipped_images_.size() + 1) <= dataset_->images.size(),
            "more than half of the training images are unreadable, such as {}: {}",
            dataset_->images[index].path.string(), cause);
    skipped_images_[index] = cause;
    are_all_readable = false;
  }
  return are_all_readable;
}

DecodedImage Loader::read_and_decode(const ImageRecord& record) const {
  // Reads the image file and decodes it to 8-bit RGB, with depth if a stream needs it.
  const Scene scene =
      load_scene(record, options_.preprocessing, pipeline_.get_max_zoom(record.size));
  // The cache stores no more resolution than augmentation can use.
  DecodedImage image =
      render_and_downscale(scene, options_.preprocessing, pipeline_.get_max_scale(record.size));
  image.masks.resize(record.annotations.size());
  if (pipeline_.needs_masks()) image.masks = decode_masks(record, image.scale);
  return image;
}

// 3. Augment, normalize and collate.

/// The padded batch is allocated first, so that the pipeline writes each sample without a copy.
Batch Loader::transform_and_collate(const std::vector<MixComponents>& samples,
                                    const DecodedImages& images) const {
  std::vector<ImageTransform> transforms;
  transforms.reserve(samples.size());
  for (const MixComponents& components : samples) {
    transforms.push_back(components.front().transform);
  }
  Batch batch = allocate_batch(transforms, std::ssize(options_.preprocessing.streams));
  const Shape sample_shape = batch.pixels.shape().with(0, 1);
  parallel_for(std::ssize(samples), [&](Index i) {
    const Tensor pixels =
        batch.pixels.view(sample_shape, batch.pixels.strides(), i * sample_shape.count());
    pipeline_.apply(samples[i], images, pixels, batch.samples[i]);
  });
  return batch;
}

}  // namespace falconet
