#include "falconet/data/loader/loader_options.h"

#include "falconet/data/transforms/image_transform.h"

namespace falconet {

void validate(const LoaderOptions& options) {
  constexpr int kMaxBatchSize = 4096;
  constexpr int kMaxMiniMaskSize = 1024;
  require(options.batch_size >= 1 && options.batch_size <= kMaxBatchSize,
          "batch_size is {}, but must be from 1 to {}", options.batch_size, kMaxBatchSize);
  require(options.mini_mask_size >= 0 && options.mini_mask_size <= kMaxMiniMaskSize,
          "mini_mask_side is {}, but must be from 0 to {}", options.mini_mask_size,
          kMaxMiniMaskSize);
  validate(options.preprocessing);
  validate(options.augmentation);
}

}  // namespace falconet
