#include "falconet/train/optim/optimizer.h"

#include <cmath>
#include <ranges>
#include <unordered_map>

#include "falconet/core/kernels/elementwise.h"
#include "falconet/core/kernels/reduce.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/train/optim/orthogonalize.h"

namespace falconet {
namespace {

/// Muon orthogonalizes this many output channels at a time. The cost per weight is proportional.
constexpr Index kMuonBlockChannels = 64;
constexpr Index kMuonMinChannels = 16;
/// The typical root mean square of an AdamW update, divided by the learning rate.
constexpr double kAdamWUpdateRms = 0.2;

void validate_groups(const std::vector<ParameterGroup>& groups) {
  std::unordered_map<const Node*, Index> group_index_by_node;
  for (const auto [index, group] : std::views::enumerate(groups)) {
    require(group.learning_rate_factor >= 0 && group.weight_decay.value_or(0) >= 0,
            "Optimizer: group {} has learning_rate_factor {} and weight_decay {}, but both must "
            "be at least 0",
            index, group.learning_rate_factor, group.weight_decay.value_or(0));
    for (const auto& [name, value] : group.parameters) {
      require(value.dtype() == DType::float32 && value.is_contiguous(),
              "Optimizer: {} is not a contiguous float32 tensor", name);
      if (value.node() == nullptr) continue;
      const Index first_index =
          group_index_by_node.emplace(value.node().get(), index).first->second;
      require(first_index == index, "Optimizer: {} is in parameter groups {} and {}", name,
              first_index, index);
    }
  }
}

}  // namespace

Optimizer::Optimizer(const std::vector<Parameter>& parameters, const OptimizerOptions& options)
    : Optimizer(std::vector<ParameterGroup>{{.parameters = parameters}}, options) {}

Optimizer::Optimizer(const std::vector<ParameterGroup>& groups, const OptimizerOptions& options)
    : options_(options) {
  validate_groups(groups);
  for (const ParameterGroup& group : groups) {
    for (const Parameter& parameter : group.parameters) {
      const Tensor& weight = parameter.value;
      const bool uses_adamw = options.kind != OptimizerKind::sgd && !uses_muon(weight);
      states_.push_back({.parameter = parameter,
                         .learning_rate_factor = group.learning_rate_factor,
                         .weight_decay = group.weight_decay.value_or(
                             weight.rank() > 1 ? options.weight_decay : 0),
                         .first_moment = Tensor::zeros(weight.shape()),
                         .second_moment = uses_adamw ? Tensor::zeros(weight.shape()) : Tensor()});
    }
  }
}

void Optimizer::step(double learning_rate) {
  const ProfileScope profile_scope("updating weights");
  const double clip_factor = compute_clip_factor();
  parallel_for(std::ssize(states_), [&](Index i) {
    const ParameterState& state = states_[i];
    const Tensor& weight = state.parameter.value;
    if (!weight.grad().defined()) return;
    ++*state.step_count.data<double>();
    if (uses_muon(weight)) {
      apply_muon(state, learning_rate, clip_factor);
    } else {
      apply_sgd_or_adamw(state, learning_rate, clip_factor);
    }
    weight.clear_grad();
  });
}

double Optimizer::compute_clip_factor() const {
  std::vector<double> squared_norms(states_.size());
  parallel_for(std::ssize(states_), [&](Index i) {
    const Tensor gradient = states_[i].parameter.value.grad();
    if (gradient.defined()) squared_norms[i] = kernels::sum_of_squares(gradient);
  });
  double total = 0;
  for (const auto [state, squared_norm] : std::views::zip(states_, squared_norms)) {
    require(std::isfinite(squared_norm),
            "the gradient of {} is not finite; try a lower learning rate", state.parameter.name);
    total += squared_norm;
  }
  const double norm = std::sqrt(total);
  return options_.clip_norm > 0 && norm > options_.clip_norm ? options_.clip_norm / norm : 1;
}

kernels::OptimizerUpdate Optimizer::make_update(const ParameterState& state, double learning_rate,
                                                double clip_factor, Index begin, Index end) const {
  const Tensor& weight = state.parameter.value;
  return {.weight = weight.data<float>() + begin,
          .gradient = weight.grad().data<float>() + begin,
          .first_moment = state.first_moment.data<float>() + begin,
          .count = end - begin,
          .gradient_scale = clip_factor,
          .learning_rate = learning_rate * state.learning_rate_factor,
          .momentum = options_.momentum,
          .weight_decay = state.weight_decay};
}

void Optimizer::apply_sgd_or_adamw(const ParameterState& state, double learning_rate,
                                   double clip_factor) const {
  parallel_for_ranges(state.first_moment.count(), kElementsPerTask, [&](Index begin, Index end) {
    const kernels::OptimizerUpdate update =
        make_update(state, learning_rate, clip_factor, begin, end);
    if (options_.kind == OptimizerKind::sgd) return kernels::apply_sgd_update(update);
    kernels::apply_adamw_update(update, state.second_moment.data<float>() + begin, options_.beta2,
                                options_.epsilon,
                                static_cast<Index>(*state.step_count.data<double>()));
  });
}

void Optimizer::apply_muon(const ParameterState& state, double learning_rate,
                           double clip_factor) const {
  // The weight is treated as a matrix [row_count, out_channels].
  const Index out_channels = state.first_moment.size(-1);
  const Index row_count = state.first_moment.count() / out_channels;
  parallel_for_ranges(out_channels, kMuonBlockChannels, [&](Index begin, Index end) {
    const kernels::OptimizerUpdate update =
        make_update(state, learning_rate, clip_factor, begin, end);
    const Tensor direction = Tensor::empty({row_count, update.count});
    kernels::compute_muon_direction(update, row_count, out_channels, direction.data<float>());
    // The root mean square of an orthogonal matrix is 1 / sqrt(max(rows, columns)).
    kernels::apply_muon_update(update, row_count, out_channels,
                               orthogonalize(direction).data<float>(),
                               kAdamWUpdateRms * std::sqrt(std::max(row_count, update.count)));
  });
}

bool Optimizer::uses_muon(const Tensor& weight) const {
  return options_.kind == OptimizerKind::muon && weight.rank() > 1 &&
         weight.size(-1) >= kMuonMinChannels;
}

NamedTensors Optimizer::state() const {
  NamedTensors tensors;
  for (const ParameterState& state : states_) {
    const std::string& name = state.parameter.name;
    require(!tensors.contains("steps/" + name), "Optimizer: two parameters are named {}", name);
    tensors["steps/" + name] = state.step_count;
    tensors["mean/" + name] = state.first_moment;
    if (state.second_moment.defined()) tensors["mean_square/" + name] = state.second_moment;
  }
  return tensors;
}

}  // namespace falconet
