// The four memory passes from which every normalization layer is built. Each treats its tensors as
// contiguous [rows, channels], with one coefficient per channel. layers/ops/image/norm.cpp computes
// the coefficients.
#pragma once

#include <vector>

#include "falconet/core/kernels/conv/shape.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

using PerChannel = std::vector<double>;

struct ChannelSums {
  PerChannel sum;           ///< sum of v
  PerChannel centered_dot;  ///< sum of v (x - center)
};

/// The sums for v = x - center. Any center near the mean avoids catastrophic cancellation in the
/// variance.
ChannelSums compute_moments(const Tensor& x, const PerChannel& center);

/// The gradient at the input of a fused activation: dy, masked to 0 where the ReLU output is 0.
struct MaskedGradient {
  Tensor dy;
  Tensor relu_output;  ///< Undefined if there is no ReLU.
};

/// The sums for v = the masked gradient.
ChannelSums compute_gradient_sums(const MaskedGradient& gradient, const Tensor& x,
                                  const PerChannel& center);

/// affine(x) = (x - center) * scale + offset, per channel.
struct ChannelAffine {
  PerChannel center, scale, offset;
};

/// y = activation(affine(x) + residual). `residual` may be undefined.
void apply_channel_affine(const ChannelAffine& affine, const Tensor& x, const Tensor& residual,
                          Activation activation, const Tensor& y);

/// dx = gain * g + affine(x) and d_residual = g, where g is the masked gradient. `d_residual` may
/// be undefined.
void normalization_backward(const PerChannel& gain, const MaskedGradient& gradient,
                            const ChannelAffine& affine, const Tensor& x, const Tensor& dx,
                            const Tensor& d_residual);

}  // namespace falconet::kernels
