#pragma once

#include <optional>
#include <vector>

#include "falconet/core/kernels/optimizer_update.h"
#include "falconet/layers/modules/module.h"

namespace falconet {

/// In the formulas, w is a weight, g its gradient, and lr the learning rate.
enum class OptimizerKind {
  /// v = momentum v + g + weight_decay w;  w -= lr v
  sgd,
  /// w -= lr (m / (sqrt(v) + epsilon) + weight_decay w), with moving averages m of g and v of g^2.
  adamw,
  /// w -= lr (orthogonalize(g + momentum m) + weight_decay w), scaled to AdamW's update size.
  /// Biases, normalization parameters and layers with few output channels use AdamW.
  muon,
};

struct OptimizerOptions {
  OptimizerKind kind = OptimizerKind::adamw;
  double momentum = 0.9;  ///< Also AdamW's beta1.
  double beta2 = 0.99;
  double epsilon = 1e-8;
  double weight_decay = 0.05;  ///< Not applied to biases and normalization scales (rank 0 or 1).
  double clip_norm = 10;       ///< The maximum global gradient norm. 0 disables clipping.
};

/// Parameters with their own hyperparameters, like an entry of PyTorch's `param_groups`.
struct ParameterGroup {
  std::vector<Parameter> parameters;
  double learning_rate_factor = 1;  ///< Multiplies the learning rate that step() is given.
  /// If set, replaces OptimizerOptions::weight_decay, and applies to parameters of every rank.
  std::optional<double> weight_decay;
};

/// Updates float32 parameters from their gradients.
class Optimizer {
 public:
  Optimizer(const std::vector<Parameter>& parameters, const OptimizerOptions& options);
  /// Throws if a parameter is in two groups. Gradient clipping uses the norm over all groups.
  Optimizer(const std::vector<ParameterGroup>& groups, const OptimizerOptions& options);

  /// Updates each parameter that has a gradient, and clears that gradient. If any gradient is not
  /// finite, throws and changes nothing.
  void step(double learning_rate);

  /// The moments and step counts, by parameter name. The tensors are shared, not copied, so writing
  /// to them restores a saved state. Throws if two parameters have the same name.
  NamedTensors state() const;

 private:
  struct ParameterState {
    Parameter parameter;
    double learning_rate_factor, weight_decay;
    Tensor first_moment;   ///< The momentum buffer of SGD and Muon.
    Tensor second_moment;  ///< Defined only for AdamW.
    Tensor step_count = Tensor::zeros({}, DType::float64);  ///< Counts steps with a gradient.
  };

  /// min(1, clip_norm / global gradient norm).
  double compute_clip_factor() const;
  /// The kernel arguments for the elements from `begin` to `end` of one parameter.
  kernels::OptimizerUpdate make_update(const ParameterState& state, double learning_rate,
                                       double clip_factor, Index begin, Index end) const;
  void apply_sgd_or_adamw(const ParameterState& state, double learning_rate,
                          double clip_factor) const;
  void apply_muon(const ParameterState& state, double learning_rate, double clip_factor) const;
  bool uses_muon(const Tensor& weight) const;

  OptimizerOptions options_;
  std::vector<ParameterState> states_;
};

}  // namespace falconet
