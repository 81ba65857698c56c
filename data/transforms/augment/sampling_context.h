// The input and the output of the pipeline's random steps.
#pragma once

#include <span>
#include <vector>

#include "falconet/core/base/random.h"
#include "falconet/data/datasets/dataset.h"
#include "falconet/data/transforms/augment/color_jitter.h"
#include "falconet/data/transforms/augmentation.h"
#include "falconet/data/transforms/image_transform.h"

namespace falconet {

/// The state that the random steps share within one batch.
struct SamplingContext {
  const Dataset& dataset;
  Preprocessing preprocessing;  ///< Has the image size of this batch.
  ImageSize canvas_size;        ///< The size of each sample if augmentation.needs_canvas().
  Augmentation augmentation;    ///< The settings in effect at this step.
  std::span<const Index> partner_indices;  ///< The images that may be mixed into a sample.
  Random random;

  Index sample_partner() { return partner_indices[random.below(std::ssize(partner_indices))]; }

  /// Consumes no random number if `probability` is 0, so a disabled step does not affect others.
  bool sample_bernoulli(double probability) {
    return probability > 0 && random.sample_bernoulli(probability);
  }
};

/// One image's contribution to a sample: the entire sample, a mosaic tile, a mixup layer or a
/// copy-paste source.
struct MixComponent {
  Index image_index = 0;  ///< The index in Dataset::images.
  ImageTransform transform;
  ColorTransform color;
  double weight = 1;             ///< The mixup weight of the image's pixels and instances.
  bool is_paste_source = false;  ///< Only the image's instances are used, without the background.
};

/// The components of one sample, in drawing order. The first determines the sample's size.
using MixComponents = std::vector<MixComponent>;

}  // namespace falconet
