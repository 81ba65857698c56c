// Normalization of [N, ..., C] tensors:
//
//   y = activation(weight (x - mean) / sqrt(variance + epsilon) + bias + residual)
//
// Batch, frozen and group norm differ only in where the mean and the variance come from. The
// residual and the activation are fused in, so that the end of a ResNet block passes over memory
// once.
#pragma once

#include "falconet/core/kernels/conv/shape.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

struct NormOptions {
  Tensor residual;  ///< Undefined, or the shape of x.
  Activation activation = Activation::none;
  double epsilon = 1e-5;
};

/// Averages of past batches' statistics, [C] each.
struct RunningStatistics {
  Tensor mean, variance;
  double momentum = 0.1;
};

/// Each channel's statistics over the whole batch. Updates `running`, if its tensors are defined.
Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                  const RunningStatistics& running = {}, const NormOptions& options = {});

/// Given statistics: batch norm at inference.
Tensor frozen_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                   const RunningStatistics& running, const NormOptions& options = {});

/// Statistics over each image's groups of adjacent channels.
Tensor group_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, Index groups,
                  const NormOptions& options = {});

/// Statistics over the last axis alone (Ba et al. 2016). x: [..., C], weight and bias: [C].
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double epsilon = 1e-5);

}  // namespace falconet
