#include "falconet/layers/ops/image/conv.h"

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/conv/conv.h"
#include "falconet/core/kernels/reduce.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/activation.h"
#include "falconet/layers/ops/arithmetic.h"
#include "falconet/layers/ops/image/flop_counter.h"
#include "falconet/layers/ops/indexing.h"

namespace falconet {
namespace {

using kernels::ConvShape;

/// A ConvShape without the input and output sizes.
ConvShape get_filter_shape(std::string_view op, const Tensor& x, const Tensor& weight,
                           const ConvOptions& options) {
  require(x.rank() == 4 && weight.rank() == 4 && weight.count() > 0,
          "{}: expected an input [N, H, W, C] and a weight of four axes, but got {} and {}", op,
          x.shape(), weight.shape());
  require(x.dtype() == weight.dtype(), "{}: expected operands of one dtype, but got {} and {}", op,
          get_name(x.dtype()), get_name(weight.dtype()));
  require(
      std::min({options.stride.y, options.stride.x, options.dilation.y, options.dilation.x}) >= 1 &&
          std::min(options.padding.y, options.padding.x) >= 0,
      "{}: stride {} x {} and dilation {} x {} must be positive, and padding {} x {} not negative",
      op, options.stride.y, options.stride.x, options.dilation.y, options.dilation.x,
      options.padding.y, options.padding.x);
  require(options.groups >= 1 && weight.size(3) % options.groups == 0,
          "{}: weight {} does not split into {} groups", op, weight.shape(), options.groups);
  return {.batch = x.size(0),
          .kernel = {weight.size(0), weight.size(1)},
          .in_channels = weight.size(2) * options.groups,
          .out_channels = weight.size(3),
          .stride = options.stride,
          .padding = options.padding,
          .dilation = options.dilation,
          .groups = options.groups,
          .precision = PrecisionScope::current()};
}

/// The input size that gives exactly one output.
Size2d get_min_input_size(const ConvShape& shape) {
  return {(shape.kernel.y - 1) * shape.dilation.y + 1 - 2 * shape.padding.y,
          (shape.kernel.x - 1) * shape.dilation.x + 1 - 2 * shape.padding.x};
}

void check_channels(std::string_view op, const Tensor& x, const Tensor& weight, const Tensor& bias,
                    Index inputs, Index outputs) {
  require(x.size(3) == inputs, "{}: input {} has {} channels, but weight {} takes {}", op,
          x.shape(), x.size(3), weight.shape(), inputs);
  require(!bias.defined() || bias.shape() == Shape{outputs},
          "{}: the bias is {}, but there are {} output channels", op, bias.shape(), outputs);
}

/// Records y = activation(L(x, weight) + bias), given the two gradients of the bilinear part L.
template <class InputGradient, class WeightGradient>
Tensor record_layer(std::string_view op, const Tensor& y, const Tensor& x, const Tensor& weight,
                    const Tensor& bias, Activation activation, const InputGradient& input_gradient,
                    const WeightGradient& weight_gradient) {
  const Tensor relu_output = activation == Activation::relu ? y : Tensor();
  return record(op, y, {x, weight, bias}, [=](const Tensor& dy) {
    const Tensor d = relu_output.defined() ? where(relu_output, dy, relu_output) : dy.contiguous();
    return Gradients{x.requires_grad() ? input_gradient(d) : Tensor(),
                     weight.requires_grad() ? weight_gradient(d) : Tensor(),
                     bias.requires_grad() ? kernels::sum_to(d, bias.shape()) : Tensor()};
  });
}

Tensor trace_convolution(std::string_view op_type, const Tensor& y, const Tensor& x,
                         const Tensor& weight, const Tensor& bias, const ConvOptions& options,
                         Size2d output_padding = 0) {
  if (!is_any_traced({x, weight, bias})) return y;
  const auto [pad_y, pad_x] = options.padding;
  graph::Attributes attributes{{"kernel_shape", std::vector{weight.size(0), weight.size(1)}},
                               {"strides", std::vector{options.stride.y, options.stride.x}},
                               {"pads", std::vector{pad_y, pad_x, pad_y, pad_x}},
                               {"dilations", std::vector{options.dilation.y, options.dilation.x}},
                               {"group", options.groups}};
  if (output_padding != 0)
    attributes["output_padding"] = std::vector{output_padding.y, output_padding.x};
  // The channels-first layout turns this [O, KH, KW, I] into ONNX's [O, I, KH, KW].
  std::vector inputs{x, permute(weight, {3, 0, 1, 2})};
  if (bias.defined()) inputs.push_back(bias);
  return apply_activation(trace_op(y, op_type, inputs, attributes, kChannelsFirst),
                          options.activation);
}

}  // namespace

Tensor apply_activation(const Tensor& x, Activation activation) {
  return activation == Activation::relu ? relu(x) : x;
}

ConvShape get_conv_shape(std::string_view op, const Tensor& x, const Tensor& weight,
                         const Tensor& bias, const ConvOptions& options) {
  ConvShape shape = get_filter_shape(op, x, weight, options);
  check_channels(op, x, weight, bias, shape.in_channels, shape.out_channels);
  shape.input = {x.size(1), x.size(2)};
  const Size2d min_size = get_min_input_size(shape);
  require(shape.input.y >= min_size.y && shape.input.x >= min_size.x,
          "{}: input {} is smaller than the {} x {} that weight {} needs", op, x.shape(),
          min_size.y, min_size.x, weight.shape());
  shape.output = {(shape.input.y - min_size.y) / shape.stride.y + 1,
                  (shape.input.x - min_size.x) / shape.stride.x + 1};
  return shape;
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  const ConvShape shape = get_conv_shape("conv2d", x, weight, bias, options);
  FlopCounter::count(weight, shape.batch * shape.output.area());
  const Tensor dense = x.detach().contiguous();
  const Tensor y =
      kernels::conv_forward(shape, dense, weight, {.bias = bias, .activation = options.activation});
  const Tensor result = record_layer(
      "conv2d", y, dense.with_node(x.node()), weight, bias, options.activation,
      [=](const Tensor& dy) { return kernels::conv_backward_data(shape, dy, weight); },
      [=](const Tensor& dy) { return kernels::conv_backward_weights(shape, dense, dy); });
  return trace_convolution("Conv", result, x, weight, bias, options);
}

/// The three passes of conv2d, with the roles of x and y exchanged.
Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                        const ConvOptions& options, Size2d output_padding) {
  ConvShape shape = get_filter_shape("conv_transpose2d", x, weight, options);
  check_channels("conv_transpose2d", x, weight, bias, shape.out_channels, shape.in_channels);
  require(std::min(output_padding.y, output_padding.x) >= 0 && output_padding.y < shape.stride.y &&
              output_padding.x < shape.stride.x,
          "conv_transpose2d: output padding {} x {} must be less than the stride {} x {}",
          output_padding.y, output_padding.x, shape.stride.y, shape.stride.x);
  shape.output = {x.size(1), x.size(2)};
  shape.input = {
      (shape.output.y - 1) * shape.stride.y + get_min_input_size(shape).y + output_padding.y,
      (shape.output.x - 1) * shape.stride.x + get_min_input_size(shape).x + output_padding.x};
  require(shape.input.y > 0 && shape.input.x > 0,
          "conv_transpose2d: input {} gives an output of {} x {}", x.shape(), shape.input.y,
          shape.input.x);

  FlopCounter::count(weight, shape.batch * shape.output.area());
  const Tensor y = kernels::conv_backward_data(shape, x, weight,
                                               {.bias = bias, .activation = options.activation});
  const Tensor result = record_layer(
      "conv_transpose2d", y, x, weight, bias, options.activation,
      [=](const Tensor& dy) { return kernels::conv_forward(shape, dy, weight); },
      [=](const Tensor& dy) { return kernels::conv_backward_weights(shape, dy, x); });
  return trace_convolution("ConvTranspose", result, x, weight, bias, options, output_padding);
}

/// A 1 x 1 convolution of one-pixel images.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Activation activation) {
  require(x.rank() >= 1 && weight.rank() == 2 && weight.count() > 0 && x.size(-1) == weight.size(0),
          "linear: expected input [..., I] and weight [I, O], but got {} and {}", x.shape(),
          weight.shape());
  const Tensor y = conv2d(reshape(x, {-1, 1, 1, weight.size(0)}),
                          reshape(weight, {1, 1, weight.size(0), weight.size(1)}), bias,
                          {.activation = activation});
  Tensor result = reshape(y, x.shape().with(-1, weight.size(1)));
  if (!is_any_traced({x, weight, bias})) return result;
  const Tensor product = trace_op(result, "MatMul", {x, weight});
  return trace_as(result, apply_activation(bias.defined() ? product + bias : product, activation));
}

}  // namespace falconet
