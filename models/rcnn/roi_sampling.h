// The training examples of the second stage: proposals that are matched with the ground truth and
// then sampled.
#pragma once

#include "falconet/core/base/settings.h"
#include "falconet/layers/detection/rpn.h"
#include "falconet/layers/ops/image/roi.h"

namespace falconet {

/// What the box head and the mask head share.
struct RoiHeadsOptions {
  MatcherOptions matcher{.positive_iou = 0.5, .negative_iou = 0.5};
  SamplerOptions sampler{.count = 128, .positive_fraction = 0.25};
  RoiMethod method = RoiMethod::half_pixel;
  int sampling_ratio = 1;  ///< RoIAlign's sampling ratio.
  LevelMapper levels;

  void bind(Settings& settings);

  /// The features [R, size, size, C] of `rois`: a list of Roi, or one image's boxes [R, 4].
  template <class Rois>
  Tensor pool(const Pyramid& features, const Rois& rois, int size) const {
    return pyramid_roi_align(features, rois, {size, method, sampling_ratio}, levels);
  }
};

/// In both heads, class index 0 is the background, and label l has class index l + 1.
constexpr Index kBackground = 0;
constexpr Index kFirstForeground = 1;

struct SampledRois {
  std::vector<Roi> rois;                    ///< The positives first, ordered by image.
  std::vector<const Object*> ground_truth;  ///< The matched object of each positive.
};

SampledRois label_and_sample_proposals(std::span<const Proposals> proposals, const Batch& batch,
                                       const RoiHeadsOptions& options, Random& random);

}  // namespace falconet
