#include "falconet/layers/ops/image/norm.h"

#include <cmath>
#include <numeric>

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/layer_norm.h"
#include "falconet/core/kernels/normalization.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops.h"

namespace falconet {
namespace {

using kernels::PerChannel;

/// Which elements share a mean and a variance: `group_size` adjacent channels, within one of
/// `part_count` equal slices of the batch.
struct NormGroups {
  Index part_count = 1;
  Index group_size = 1;
  bool uses_batch_statistics = true;  // False if the statistics do not depend on x.

  Tensor get_part(const Tensor& x, Index i) const {
    if (!x.defined() || part_count == 1) return x.detach();
    return slice(x.detach(), 0, i, i + 1);
  }

  /// Replaces each channel's sum over the rows of `x` with its group's mean.
  void average_over_groups(PerChannel& sums, const Tensor& x) const {
    const auto count = static_cast<double>(std::max<Index>(x.count() / x.size(-1) * group_size, 1));
    for (auto group = sums.begin(); group != sums.end(); group += group_size) {
      std::fill_n(group, group_size, std::accumulate(group, group + group_size, 0.0) / count);
    }
  }
};

struct Statistics {
  PerChannel mean, variance;
};

Statistics compute_statistics(const Tensor& x, const NormGroups& grouping) {
  // Moments about the mean of a few rows, which is close enough to keep the variance precise.
  const Index channels = x.size(-1);
  const Index rows = x.count() / channels;
  const Index sample_count = std::min<Index>(rows, 15);
  const Index sample_stride = rows / std::max<Index>(sample_count, 1) * channels;
  const Tensor sample = x.detach()
                            .view({sample_count, channels}, {sample_stride, 1},
                                  sample_stride / channels / 2 * channels)
                            .contiguous();
  PerChannel center = kernels::compute_moments(sample, PerChannel(channels)).sum;
  grouping.average_over_groups(center, sample);
  for (double& value : center) value = static_cast<float>(value);  // As the kernel will round it.

  auto [mean, variance] = kernels::compute_moments(x, center);
  grouping.average_over_groups(mean, x);
  grouping.average_over_groups(variance, x);
  for (Index c = 0; c < channels; ++c) {
    variance[c] = std::max(variance[c] - mean[c] * mean[c], 0.0);
    mean[c] += center[c];
  }
  return {mean, variance};
}

/// With r = 1 / sqrt(variance + epsilon), z = r (x - mean), and g the gradient at the
/// input of the activation:
///
///   d_bias = sum g        d_weight = sum g z        d_residual = g
///   dx     = r (weight g - mean(weight g) - z mean(weight g z))
///
/// The two means are over the elements that share statistics. They appear because the
/// statistics depend on x, so with frozen statistics both are absent.
Tensor normalize(std::string_view op, const Tensor& x, const Tensor& weight, const Tensor& bias,
                 const NormGroups& grouping, const std::vector<Statistics>& statistics,
                 const NormOptions& options) {
  const Index channels = x.size(-1);
  const PerChannel gamma = weight.values();
  const PerChannel beta = bias.values();
  const Tensor residual =
      options.residual.defined() ? options.residual.detach().contiguous() : Tensor();
  const Tensor y = Tensor::empty(x.shape(), x.dtype());
  std::vector<PerChannel> r(grouping.part_count, PerChannel(channels));
  parallel_for(grouping.part_count, [&](Index i) {
    kernels::ChannelAffine line{statistics[i].mean, gamma, beta};
    for (Index c = 0; c < channels; ++c) {
      r[i][c] = 1 / std::sqrt(statistics[i].variance[c] + options.epsilon);
      line.scale[c] *= r[i][c];
    }
    kernels::apply_channel_affine(line, grouping.get_part(x, i), grouping.get_part(residual, i),
                                  options.activation, grouping.get_part(y, i));
  });

  const Tensor relu_output = options.activation == Activation::relu ? y : Tensor();
  const bool has_residual = options.residual.requires_grad();
  const bool needs_sums =
      grouping.uses_batch_statistics || weight.requires_grad() || bias.requires_grad();
  return record(op, y, {x, weight, bias, options.residual}, [=](const Tensor& d_out) {
    const Tensor dy = d_out.contiguous();
    const Tensor dx = Tensor::empty(x.shape(), x.dtype());
    const Tensor d_residual = has_residual ? Tensor::empty(x.shape(), x.dtype()) : Tensor();
    const PerChannel zeros(channels);
    std::vector<kernels::ChannelSums> sums(grouping.part_count, {zeros, zeros});
    parallel_for(grouping.part_count, [&](Index i) {
      const Tensor input = grouping.get_part(x, i);
      const kernels::MaskedGradient g{grouping.get_part(dy, i), grouping.get_part(relu_output, i)};
      if (needs_sums) sums[i] = kernels::compute_gradient_sums(g, input, statistics[i].mean);
      PerChannel scale(channels);
      kernels::ChannelAffine line{statistics[i].mean, zeros, zeros};
      for (Index c = 0; c < channels; ++c) {
        sums[i].centered_dot[c] *= r[i][c];  // Now the sum of g z.
        scale[c] = r[i][c] * gamma[c];
        if (!grouping.uses_batch_statistics) continue;
        line.offset[c] = -scale[c] * sums[i].sum[c];
        line.scale[c] = -scale[c] * sums[i].centered_dot[c] * r[i][c];
      }
      grouping.average_over_groups(line.offset, input);
      grouping.average_over_groups(line.scale, input);
      kernels::normalization_backward(scale, g, line, input, grouping.get_part(dx, i),
                                      grouping.get_part(d_residual, i));
    });
    const auto total = [&](PerChannel kernels::ChannelSums::* member) {
      PerChannel sum(channels);
      for (const auto& part : sums)
        std::ranges::transform(sum, part.*member, sum.begin(), std::plus());
      return Tensor::of({channels}, sum, x.dtype());
    };
    return Gradients{dx, total(&kernels::ChannelSums::centered_dot),
                     total(&kernels::ChannelSums::sum), d_residual};
  });
}

/// Checks the shapes, and returns `x` in row-major order.
Tensor check_input(std::string_view op, const Tensor& x, std::initializer_list<Tensor> per_channel,
                   const NormOptions& options) {
  require(x.rank() >= 2 && x.size(-1) > 0, "{}: expected [N, ..., C], but got {}", op, x.shape());
  for (const Tensor& values : per_channel) {
    require(values.shape() == Shape{x.size(-1)} && values.dtype() == x.dtype(),
            "{}: input {} {} needs one value of that dtype per channel, but got {} {}", op,
            get_name(x.dtype()), x.shape(), get_name(values.dtype()), values.shape());
  }
  require(!options.residual.defined() || options.residual.shape() == x.shape(),
          "{}: the input is {} but the residual is {}", op, x.shape(), options.residual.shape());
  return x.detach().contiguous().with_node(x.node());
}

void update_running_average(const Tensor& average, const PerChannel& batch_values, double factor,
                            double momentum) {
  PerChannel values = average.values();
  for (size_t c = 0; c < values.size(); ++c)
    values[c] += momentum * (factor * batch_values[c] - values[c]);
  average.copy_from(Tensor::of(average.shape(), values, average.dtype()));
}

Tensor apply_residual_and_activation(const Tensor& z, const NormOptions& options) {
  return apply_activation(options.residual.defined() ? z + options.residual : z,
                          options.activation);
}

}  // namespace

Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                  const RunningStatistics& running, const NormOptions& options) {
  const ProfileScope profile_scope("batch_norm");
  const Tensor input = check_input("batch_norm", x, {weight, bias}, options);
  const Statistics batch = compute_statistics(input, {});
  // The unbiased variance is undefined for one value per channel.
  if (const Index n = x.count() / x.size(-1); running.mean.defined() && n > 1) {
    check_input("batch_norm", input, {running.mean, running.variance}, options);
    const double unbiased = static_cast<double>(n) / static_cast<double>(n - 1);
    update_running_average(running.mean, batch.mean, 1, running.momentum);
    update_running_average(running.variance, batch.variance, unbiased, running.momentum);
  }
  return normalize("batch_norm", input, weight, bias, {}, {batch}, options);
}

Tensor frozen_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                   const RunningStatistics& running, const NormOptions& options) {
  const ProfileScope profile_scope("frozen_norm");
  const Tensor input =
      check_input("frozen_norm", x, {weight, bias, running.mean, running.variance}, options);
  Tensor y = normalize("frozen_norm", input, weight, bias, {.uses_batch_statistics = false},
                       {{running.mean.values(), running.variance.values()}}, options);
  if (x.rank() != 4 || !is_any_traced({x, options.residual})) return y;
  return apply_residual_and_activation(
      trace_op(y, "BatchNormalization", {x, weight, bias, running.mean, running.variance},
               {{"epsilon", options.epsilon}}, kChannelsFirst),
      options);
}

Tensor group_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, Index groups,
                  const NormOptions& options) {
  const ProfileScope profile_scope("group_norm");
  const Tensor input = check_input("group_norm", x, {weight, bias}, options);
  require(groups > 0 && x.size(-1) % groups == 0,
          "group_norm: {} channels do not split into {} groups", x.size(-1), groups);
  const NormGroups grouping{.part_count = x.size(0), .group_size = x.size(-1) / groups};
  std::vector<Statistics> statistics(grouping.part_count);
  parallel_for(grouping.part_count, [&](Index i) {
    statistics[i] = compute_statistics(grouping.get_part(input, i), grouping);
  });
  Tensor y = normalize("group_norm", input, weight, bias, grouping, statistics, options);
  if (x.rank() != 4 || !is_traced(x)) return y;
  // ONNX's instance norm, with each group as one channel.
  const Tensor channels_first = permute(x, {0, 3, 1, 2});
  const Tensor grouped =
      reshape(channels_first, {x.size(0), groups, x.shape().erase(0).count() / groups});
  const Tensor z = trace_op(grouped, "InstanceNormalization",
                            {grouped, Tensor::full({groups}, 1), Tensor::zeros({groups})},
                            {{"epsilon", options.epsilon}});
  return trace_as(
      y, apply_residual_and_activation(
             permute(reshape_as(z, channels_first), {0, 2, 3, 1}) * weight + bias, options));
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double epsilon) {
  const ProfileScope profile_scope("layer_norm");
  require(x.rank() >= 1 && x.size(-1) > 0 && weight.shape() == Shape{x.size(-1)} &&
              bias.shape() == weight.shape(),
          "layer_norm: expected input [..., C], weight [C] and bias [C], but got {}, {} and {}",
          x.shape(), weight.shape(), bias.shape());
  if (is_traced(x)) {
    const Tensor centered = x - mean(x, -1, KeepAxis::yes);
    return centered / sqrt(mean(square(centered), -1, KeepAxis::yes) + epsilon) * weight + bias;
  }
  const kernels::NormalizedRows rows = kernels::normalize_rows(x.detach().contiguous(), epsilon);
  const Tensor z = record("layer_norm", rows.z, {x}, [=](const Tensor& dz) {
    return Gradients{kernels::normalize_rows_backward(dz.contiguous(), rows)};
  });
  return z * weight + bias;
}

}  // namespace falconet
