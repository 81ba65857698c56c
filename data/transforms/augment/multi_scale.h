// Multi-scale training and progressive resizing: the input size of each batch.
#pragma once

#include <vector>

#include "falconet/core/base/random.h"
#include "falconet/data/datasets/dataset.h"
#include "falconet/data/transforms/augmentation.h"

namespace falconet {

struct InputSize {
  Preprocessing preprocessing;  ///< Has the sampled image size.
  ImageSize canvas_size;        ///< Large enough for most images at that image size.
};

class MultiScaleSampler {
 public:
  MultiScaleSampler(const Dataset& dataset, const Preprocessing& preprocessing,
                    const Augmentation& augmentation);

  /// Draws one of the jittered image sizes and reduces it by `size_factor`, in (0, 1].
  InputSize sample_input_size(double size_factor, Random random) const;

  /// Input pixels per original pixel at the largest image size.
  double get_max_resize_scale(ImageSize original_size) const;

 private:
  Preprocessing preprocessing_;
  std::vector<int> image_sizes_;  ///< In ascending order.
  ImageSize typical_size_;        ///< The size of a resized image at preprocessing_.image_size.
};

/// The multiples of 32 that differ from `image_size` by at most the fraction `jitter`, in ascending
/// order; {image_size} if there are none.
std::vector<int> get_jittered_sizes(int image_size, double jitter);

}  // namespace falconet
