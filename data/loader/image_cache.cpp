#include "falconet/data/loader/image_cache.h"

namespace falconet {

void ImageCache::insert(Index image_index, std::shared_ptr<const DecodedImage> image) {
  byte_count_ += image->byte_count();
  images_[image_index] = std::move(image);
  insertion_order_.push_back(image_index);
  while (byte_count_ > capacity_bytes_ && !insertion_order_.empty()) {
    const auto evicted =
        insertion_order_.end() - std::min(recent_count_ + 1, std::ssize(insertion_order_));
    byte_count_ -= images_[*evicted]->byte_count();
    images_[*evicted] = nullptr;
    insertion_order_.erase(evicted);
  }
}

}  // namespace falconet
