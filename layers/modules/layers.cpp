#include "falconet/layers/modules/layers.h"

#include <cmath>
#include <numeric>

#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/fused_conv_norm.h"

namespace falconet {
namespace {

Tensor make_initial_weight(const Shape& shape, Index fan_in, Activation activation,
                           WeightInitStd init_std, Random& random) {
  const double gain = activation == Activation::relu ? 2 : 1;
  const double bound =
      std::sqrt(3.0) * init_std.value_or(std::sqrt(gain / static_cast<double>(fan_in)));
  return Tensor::uniform(shape, -bound, bound, random);
}

ConvOptions make_conv_options(const Conv2d::Options& options, Index default_padding) {
  require(options.groups > 0 && options.stride > 0 && options.inputs % options.groups == 0 &&
              options.outputs % options.groups == 0,
          "Conv2d: inputs ({}) and outputs ({}) must be divisible by groups ({}), and groups and "
          "stride ({}) must be positive",
          options.inputs, options.outputs, options.groups, options.stride);
  return {options.stride, options.padding.value_or(default_padding), options.dilation,
          options.groups, options.activation};
}

/// The options of a ConvNorm's convolution. A norm takes over the bias and the activation.
Conv2d::Options adapt_conv_to_norm(Conv2d::Options conv, NormKind norm) {
  if (norm == NormKind::none) return conv;
  conv.bias = false;
  conv.activation = Activation::none;
  return conv;
}

}  // namespace

Linear::Linear(const Options& options, Random& random) : activation_(options.activation) {
  const Index fan_in = options.inputs.count();
  Shape shape = options.inputs;
  shape.push_back(options.outputs);
  require(shape.rank() == 2 || shape.rank() == 4,
          "Linear: inputs is {}, expected [features] or [H, W, C]", options.inputs);
  weight = make_initial_weight(shape, fan_in, activation_, options.deviation, random);
  bias = Tensor::zeros({options.outputs});
  add_parameter("weight", weight,
                {shape.rank() == 4 ? kFilterAxes : Shape{1, 0}, {options.outputs, fan_in}});
  add_parameter("bias", bias);
}

Tensor Linear::operator()(const Tensor& x) const {
  if (weight.rank() == 2) return linear(x, weight, bias, activation_);
  require(x.rank() == 4 &&
              x.shape() == Shape{x.size(0), weight.size(0), weight.size(1), weight.size(2)},
          "Linear: input {} does not match weight {}", x.shape(), weight.shape());
  const Tensor matrix = reshape(weight, {-1, weight.size(3)});
  return linear(reshape(x, {x.size(0), matrix.size(0)}), matrix, bias, activation_);
}

Conv2d::Conv2d(const Options& options, Random& random)
    : options_(make_conv_options(options, options.kernel / 2 * options.dilation)) {
  weight = make_initial_weight(
      {options.kernel, options.kernel, options.inputs / options.groups, options.outputs},
      options.kernel * options.kernel * options.inputs / options.groups, options.activation,
      options.deviation, random);
  add_parameter("weight", weight, {kFilterAxes});
  if (options.bias) add_parameter("bias", bias = Tensor::zeros({options.outputs}));
}

Tensor Conv2d::operator()(const Tensor& x) const { return conv2d(x, weight, bias, options_); }

Tensor Conv2d::forward_at_centers(const Tensor& patches) const {
  const Tensor matrix = reshape(weight, {-1, weight.size(3)});
  return linear(reshape(patches, {patches.size(0), matrix.size(0)}), matrix, bias,
                options_.activation);
}

ConvTranspose2d::ConvTranspose2d(const Conv2d::Options& options, Random& random)
    : options_(make_conv_options(options, 0)) {
  const Index tap_count =
      ceil_div(options.kernel, options.stride) * ceil_div(options.kernel, options.stride);
  weight = make_initial_weight(
      {options.kernel, options.kernel, options.outputs / options.groups, options.inputs},
      tap_count * options.inputs / options.groups, options.activation, options.deviation, random);
  add_parameter("weight", weight, {kFilterAxes});
  if (options.bias) add_parameter("bias", bias = Tensor::zeros({options.outputs}));
}

Tensor ConvTranspose2d::operator()(const Tensor& x) const {
  return conv_transpose2d(x, weight, bias, options_);
}

Norm::Norm(NormKind kind, Index channels, double initial_weight) : kind_(kind) {
  if (kind == NormKind::none) return;
  add_parameter("weight", weight = Tensor::full({channels}, initial_weight));
  add_parameter("bias", bias = Tensor::zeros({channels}));
  if (kind == NormKind::group) return;
  add_buffer("running_mean", running.mean = Tensor::zeros({channels}));
  add_buffer("running_var", running.variance = Tensor::full({channels}, 1));
  if (kind == NormKind::frozen) freeze();
}

Tensor Norm::operator()(const Tensor& x, const NormOptions& options) const {
  if (kind_ == NormKind::none) {
    const Tensor total = options.residual.defined() ? x + options.residual : x;
    return options.activation == Activation::relu ? relu(total) : total;
  }
  if (kind_ == NormKind::group) {
    const Index channels = weight.size(0);
    return group_norm(x, weight, bias, std::gcd(channels / std::gcd(channels, 4), 32), options);
  }
  return (training() ? batch_norm : frozen_norm)(x, weight, bias, running, options);
}

LayerNorm::LayerNorm(Index channels, double epsilon) : epsilon_(epsilon) {
  add_parameter("weight", weight = Tensor::full({channels}, 1));
  add_parameter("bias", bias = Tensor::zeros({channels}));
}

Tensor LayerNorm::operator()(const Tensor& x) const {
  return layer_norm(x, weight, bias, epsilon_);
}

ConvNorm::ConvNorm(const Options& options, Random& random)
    : conv_(adapt_conv_to_norm(options.conv, options.norm), random),
      norm_(options.norm, options.conv.outputs, options.initial_norm_weight),
      activation_(options.conv.activation),
      has_norm_(options.norm != NormKind::none) {
  add_module(options.conv_name, conv_);
  add_module(options.norm_name, norm_);
}

Tensor ConvNorm::operator()(const Tensor& x, const Tensor& residual) const {
  if (norm_.is_frozen()) {
    return conv2d_and_norm(x, conv_.weight, conv_.options(),
                           {norm_.weight, norm_.bias, norm_.running}, {residual, activation_});
  }
  if (has_norm_) return norm_(conv_(x), {residual, activation_});
  require(!residual.defined(), "ConvNorm: residual is not supported with NormKind::none");
  return conv_(x);
}

Tensor Dropout::operator()(const Tensor& x, Random& random) const {
  return training() && probability_ > 0 ? dropout(x, probability_, random) : x;
}

}  // namespace falconet
