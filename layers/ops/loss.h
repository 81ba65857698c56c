// Losses. Each returns one value per element or row, like PyTorch's reduction="none";
// the caller sums, averages or weights them.
// Targets are constants: no gradient flows to them.
#pragma once

#include <vector>

#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// -log softmax(logits)[label]. logits: [R, classes] -> [R]
Tensor cross_entropy(const Tensor& logits, const std::vector<Index>& labels);

/// -t log p - (1 - t) log(1 - p), with p = sigmoid(logits) and t from 0 to 1.
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets);

struct FocalOptions {
  double alpha = 0.25;  ///< The weight of positives; negatives weigh 1 - alpha.
  double gamma = 2;
};

/// Binary cross-entropy times (1 - p_true)^gamma, which down-weights easy examples (Lin et al.
/// 2017).
Tensor focal_loss(const Tensor& logits, const Tensor& targets, const FocalOptions& options = {});

/// Binary cross-entropy times |t - p|^2: focal loss for soft targets from 0 to 1.
Tensor focal_confidence_loss(const Tensor& logits, const Tensor& targets);

/// (prediction - target)^2
Tensor mse_loss(const Tensor& prediction, const Tensor& target);

/// |prediction - target|
Tensor l1_loss(const Tensor& prediction, const Tensor& target);

/// With e = prediction - target: e^2 / (2 beta) if |e| < beta, else |e| - beta / 2.
/// The gradient is bounded, so one outlier cannot dominate a step.
Tensor smooth_l1_loss(const Tensor& prediction, const Tensor& target, double beta = 1);

/// 1 - IoU + (C - union) / C, where C is the area of the smallest enclosing box
/// (Rezatofighi et al. 2019). Unlike IoU, it has a gradient when the boxes do not overlap.
/// boxes, targets: [R, 4] as x1, y1, x2, y2 -> [R]
Tensor giou_loss(const Tensor& boxes, const Tensor& targets);

}  // namespace falconet
