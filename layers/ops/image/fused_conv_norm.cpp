#include "falconet/layers/ops/image/fused_conv_norm.h"

#include <cmath>

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/conv/conv.h"
#include "falconet/core/kernels/elementwise.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/image/flop_counter.h"

namespace falconet {

Tensor conv2d_and_norm(const Tensor& x, const Tensor& weight, const ConvOptions& conv,
                       const FrozenNorm& norm, const NormOptions& options) {
  const std::vector inputs{x, weight, norm.weight, norm.bias, options.residual};
  if (needs_recording(inputs) || is_any_traced(inputs)) {
    return frozen_norm(conv2d(x, weight, {}, conv), norm.weight, norm.bias, norm.running, options);
  }
  // scale = weight / sqrt(variance + epsilon), and bias = the norm's bias - mean scale.
  constexpr std::string_view kOp = "conv2d_and_norm";
  const Tensor scale = kernels::map(
      kOp,
      [epsilon = options.epsilon]<class T>(T gamma, T variance) {
        return gamma / std::sqrt(variance + T(epsilon));
      },
      norm.weight, norm.running.variance);
  const Tensor bias = kernels::map(
      kOp, [](auto beta, auto mean, auto factor) { return beta - mean * factor; }, norm.bias,
      norm.running.mean, scale);

  const kernels::ConvShape shape = get_conv_shape(kOp, x, weight, bias, conv);
  require(!options.residual.defined() || options.residual.shape() == shape.y_shape(),
          "{}: the result is {} but the residual is {}", kOp, shape.y_shape(),
          options.residual.shape());
  FlopCounter::count(weight, shape.batch * shape.output.area());
  return record(
      kOp,
      kernels::conv_forward(shape, x, weight, {scale, bias, options.residual, options.activation}),
      inputs, {});
}

}  // namespace falconet
