#include "falconet/core/kernels/optimizer_update.h"

#include <cmath>

#include "falconet/core/kernels/simd/vectorize.h"

namespace falconet::kernels {
namespace {

/// The moments of a weight that receives no gradient decay into subnormal numbers, on which many
/// CPUs are a hundred times slower.
float flush_to_zero(float value, float threshold = 1e-30F) {
  return std::abs(value) < threshold ? 0 : value;
}

constexpr float kProductFlushThreshold = 1e-15F;  // For values that are multiplied together.

}  // namespace

void apply_sgd_update(const OptimizerUpdate& update) {
  vectorize([&] {
    const float gradient_scale = update.gradient_scale;
    const float step_size = update.learning_rate;
    const float momentum = update.momentum;
    const float weight_decay = update.weight_decay;
#pragma omp simd
    for (Index i = 0; i < update.count; ++i) {
      update.first_moment[i] =
          flush_to_zero(momentum * update.first_moment[i] + gradient_scale * update.gradient[i] +
                        weight_decay * update.weight[i]);
      update.weight[i] -= step_size * update.first_moment[i];
    }
  });
}

void apply_adamw_update(const OptimizerUpdate& update, float* second_moment, double beta2,
                        double epsilon, Index step) {
  vectorize([&] {
    const float gradient_scale = update.gradient_scale;
    const float one_minus_beta1 = 1 - update.momentum;
    const float one_minus_beta2 = 1 - beta2;
    const float float_epsilon = epsilon;
    const float decay_factor = 1 - update.learning_rate * update.weight_decay;
    // Both moments start at 0; dividing by 1 - beta^step is the bias correction.
    const float step_size = update.learning_rate / (1 - std::pow(update.momentum, step));
    const float bias_correction2 = 1 / (1 - std::pow(beta2, step));
#pragma omp simd
    for (Index i = 0; i < update.count; ++i) {
      const float g = gradient_scale * update.gradient[i];
      const float m = update.first_moment[i] =
          flush_to_zero(update.first_moment[i] + one_minus_beta1 * (g - update.first_moment[i]));
      const float v = second_moment[i] =
          flush_to_zero(second_moment[i] + one_minus_beta2 * (g * g - second_moment[i]));
      update.weight[i] = decay_factor * update.weight[i] -
                         step_size * m / (std::sqrt(v * bias_correction2) + float_epsilon);
    }
  });
}

void compute_muon_direction(const OptimizerUpdate& update, Index row_count, Index stride,
                            float* direction) {
  vectorize([&] {
    const float gradient_scale = update.gradient_scale;
    const float momentum = update.momentum;
    for (Index row = 0; row < row_count; ++row) {
      const float* gradient = update.gradient + row * stride;
      float* velocity = update.first_moment + row * stride;
      float* direction_row = direction + row * update.count;
#pragma omp simd
      for (Index i = 0; i < update.count; ++i) {
        const float g = gradient_scale * gradient[i];
        velocity[i] = flush_to_zero(momentum * velocity[i] + g, kProductFlushThreshold);
        direction_row[i] = momentum * velocity[i] + g;
      }
    }
  });
}

void apply_muon_update(const OptimizerUpdate& update, Index row_count, Index stride,
                       const float* direction, double scale) {
  vectorize([&] {
    const float decay_factor = 1 - update.learning_rate * update.weight_decay;
    const float step_size = update.learning_rate * scale;
    for (Index row = 0; row < row_count; ++row) {
      float* weight = update.weight + row * stride;
      const float* direction_row = direction + row * update.count;
#pragma omp simd
      for (Index i = 0; i < update.count; ++i)
        weight[i] = decay_factor * weight[i] - step_size * direction_row[i];
    }
  });
}

}  // namespace falconet::kernels
