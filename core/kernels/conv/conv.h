// The three convolution passes: forward, backward data and backward weights. float64 runs the
// reference kernels, and float32 the fast kernel that supports the shape. Selection is a heuristic,
// never autotuning, so results are deterministic.
#pragma once

#include "falconet/core/kernels/conv/shape.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

/// y = activation(sum * scale + bias + residual). Each tensor may be undefined. `residual` has the
/// shape of y; `scale` and `bias` have one value per channel.
struct FusedEpilogue {
  Tensor scale, bias, residual;
  Activation activation = Activation::none;
};

Tensor conv_forward(const ConvShape& shape, const Tensor& x, const Tensor& w,
                    const FusedEpilogue& epilogue = {});

/// The gradient with respect to x. It takes an epilogue because it is also the forward pass of a
/// transposed convolution.
Tensor conv_backward_data(const ConvShape& shape, const Tensor& dy, const Tensor& w,
                          const FusedEpilogue& epilogue = {});

/// The gradient with respect to w.
Tensor conv_backward_weights(const ConvShape& shape, const Tensor& x, const Tensor& dy);

}  // namespace falconet::kernels
