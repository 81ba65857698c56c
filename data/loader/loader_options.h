#pragma once

#include <cstdint>

#include "falconet/core/structures/batch.h"
#include "falconet/data/transforms/augmentation.h"

namespace falconet {

struct LoaderOptions {
  Preprocessing preprocessing;
  Augmentation augmentation;
  int batch_size = 4;
  bool masks = false;  ///< Whether to load instance masks into Object::mask.
  /// The width and height of each mask's grid over its box; 0 keeps masks at input resolution.
  int mini_mask_size = 0;
  Index cache_bytes = Index{1} << 30;  ///< The capacity of the cache of decoded images.
  std::uint64_t seed = 0;
  /// Whether to load keypoints into Object::pose. Flips are then disabled if the keypoint names of
  /// a skeleton have no left-right pairs.
  bool poses = true;
};

/// Throws if a field of `options` is out of range.
void validate(const LoaderOptions& options);

}  // namespace falconet
