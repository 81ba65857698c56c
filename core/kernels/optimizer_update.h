// Fused optimizer updates, each a single pass over a range of weights.
#pragma once

#include "falconet/core/base/index.h"

namespace falconet::kernels {

struct OptimizerUpdate {
  float* weight;
  const float* gradient;
  float* first_moment;  ///< AdamW's first moment, or the momentum buffer of SGD or Muon.
  Index count;
  double gradient_scale, learning_rate, momentum, weight_decay;
};

void apply_sgd_update(const OptimizerUpdate& update);

/// `step` starts at 1.
void apply_adamw_update(const OptimizerUpdate& update, float* second_moment, double beta2,
                        double epsilon, Index step);

/// Updates Muon's momentum buffer, and writes the Nesterov direction, gradient + momentum * buffer,
/// to the contiguous matrix `direction`. Covers `row_count` rows of `update.count` weights,
/// `stride` apart.
void compute_muon_direction(const OptimizerUpdate& update, Index row_count, Index stride,
                            float* direction);
/// Applies decoupled weight decay, then subtracts learning rate * `scale` * `direction`. Covers
/// `row_count` rows of `update.count` weights, `stride` apart.
void apply_muon_update(const OptimizerUpdate& update, Index row_count, Index stride,
                       const float* direction, double scale);

}  // namespace falconet::kernels
