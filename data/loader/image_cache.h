#pragma once

#include <memory>
#include <vector>

#include "falconet/data/transforms/decoded_image.h"

namespace falconet {

/// A cache of decoded images by dataset index, with a capacity in bytes.
///
/// Each image is sampled once per epoch and is a mixing partner for a short time afterward, so LRU
/// eviction would miss on every image of a dataset that exceeds the capacity. This cache evicts the
/// newest image outside the `recent_count` most recent insertions, whose next use comes last.
class ImageCache {
 public:
  ImageCache(Index image_count, Index capacity_bytes, Index recent_count)
      : images_(image_count), capacity_bytes_(capacity_bytes), recent_count_(recent_count) {}

  /// Returns null if the image is not cached.
  const std::shared_ptr<const DecodedImage>& find(Index image_index) const {
    return images_[image_index];
  }

  /// Inserts an image that is not cached, then evicts until the cache is within its capacity.
  void insert(Index image_index, std::shared_ptr<const DecodedImage> image);

  Index byte_count() const { return byte_count_; }

 private:
  std::vector<std::shared_ptr<const DecodedImage>> images_;
  std::vector<Index> insertion_order_;  ///< The indices of the cached images, oldest first.
  Index capacity_bytes_;
  Index recent_count_;
  Index byte_count_ = 0;
};

}  // namespace falconet
