// Greedy non-maximum suppression. None is differentiable. Each op returns the int64 indices of the
// rows that it keeps, in descending order of score. A row with a NaN score is dropped.
#pragma once

#include "falconet/core/kernels/sort.h"
#include "falconet/core/structures/geometry.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

struct NmsOptions {
  double iou = 0.5;         ///< A row is suppressed if its overlap with a kept row is above this.
  Index keep = kUnlimited;  ///< The maximum number of rows to keep.
  bool voting = false;      ///< For non_max_suppression() only: apply vote_boxes() to the result.
};

/// boxes: [R, 4], scores: [R]
Tensor nms(const Tensor& boxes, const Tensor& scores, const NmsOptions& options);

/// nms() within each group. groups: [R], non-negative int64, such as classes or pyramid levels.
Tensor batched_nms(const Tensor& boxes, const Tensor& scores, const Tensor& groups,
                   const NmsOptions& options);

/// NMS by rotated IoU. grasps: [R, 5], as x, y, w, h and the angle in degrees.
Tensor rotated_nms(const Tensor& grasps, const Tensor& scores, const NmsOptions& options);

/// NMS within each group by object keypoint similarity, with the kept pose as the ground truth.
/// keypoints: [R, K, 2], areas: [R], oks_sigmas: K values.
Tensor oks_nms(const Tensor& keypoints, const Tensor& areas, const Tensor& scores,
               const Tensor& groups, const std::vector<double>& oks_sigmas,
               const NmsOptions& options);

struct ScoredBox {
  Box box;
  double score = 0;
  int group = 0;
};

/// batched_nms() on a list of boxes. Returns the kept boxes.
std::vector<ScoredBox> non_max_suppression(std::span<const ScoredBox> boxes,
                                           const NmsOptions& options);

}  // namespace falconet
