// The data loader: samples image indices, decodes the images, runs the transform pipeline and
// collates the batch.
#pragma once

#include <map>
#include <vector>

#include "falconet/data/datasets/dataset.h"
#include "falconet/data/loader/image_cache.h"
#include "falconet/data/loader/loader_options.h"
#include "falconet/data/transforms/pipeline.h"

namespace falconet {

/// Splits an infinite sequence of shuffled epochs into full batches. A batch depends only on the
/// seed, the step and the progress, so a resumed run needs no loader state. An image that cannot be
/// decoded is skipped: a random other image takes its position.
class Loader {
 public:
  /// `dataset` must outlive the loader.
  Loader(const Dataset& dataset, const LoaderOptions& options);
  Loader(Dataset&&, const LoaderOptions&) = delete;

  /// Loads the batch of `step`, processing its images in parallel. Not thread-safe. `progress` is
  /// the completed fraction of the run, which drives the augmentation schedule.
  Batch batch(Index step, double progress = 0.5);

  /// The dataset index of each sample's primary image at `step`, without the mixing partners.
  std::vector<Index> get_image_indices(Index step) const;

  /// Decodes the images at `image_indices` into the cache, to find unreadable ones early.
  void preload(std::span<const Index> image_indices);

  /// The cause for each image that has been found to be unreadable, by dataset index.
  const std::map<Index, std::string>& skipped_images() const { return skipped_images_; }

  Index image_count() const { return std::ssize(dataset_->images); }
  Index cached_bytes() const { return cache_.byte_count(); }
  Index cache_miss_count() const { return cache_miss_count_; }

 private:
  std::vector<Index> get_shuffled_indices(Index begin, Index end) const;
  bool load_images(DecodedImages& images);
  DecodedImage read_and_decode(const ImageRecord& record) const;
  Batch transform_and_collate(const std::vector<MixComponents>& samples,
                              const DecodedImages& images) const;

  const Dataset* dataset_;
  LoaderOptions options_;
  TransformPipeline pipeline_;
  ImageCache cache_;
  Index cache_miss_count_ = 0;
  std::map<Index, std::string> skipped_images_;
};

}  // namespace falconet
