// One heatmap per keypoint, which the paper does not have. The offset losses supervise the features
// through a few anchors per image; the heatmaps supervise every cell, which matters in a short run.
#pragma once

#include "falconet/core/structures/batch.h"
#include "falconet/core/tensor/safetensors.h"
#include "falconet/layers/ops/image/roi.h"

namespace falconet {

struct RefinedKeypoints {
  Tensor keypoints;    ///< [R, K, 2]
  Tensor confidences;  ///< [R]: the probability mass around each peak, averaged over the keypoints.
};

struct KeypointHeatmaps {
  Tensor logits;  ///< [N, H, W, K]
  int level;      ///< The stride is 2^level.

  /// The cross-entropy between a softmax over the cells near each object and a narrow Gaussian on
  /// the ground-truth keypoint, averaged over the labeled keypoints. Adds the target tensors to
  /// `targets`.
  Tensor loss(const Batch& batch, NamedTensors& targets) const;

  /// For one image: moves each of `keypoints` [R, K, 2] to the peak of its heatmap times a Gaussian
  /// around its position, whose standard deviation is `radius` times the pose's size.
  RefinedKeypoints refine(const Tensor& keypoints, double radius) const;
};

}  // namespace falconet
