// Convolution and linear layers, with the bias and the activation fused in. Images are
// [N, H, W, C]. Each `bias` has one value for each output channel, or is undefined.
#pragma once

#include "falconet/core/kernels/conv/shape.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// From our filters' [KH, KW, I, O] to PyTorch's and ONNX's [O, I, KH, KW].
inline const Shape kFilterAxes{3, 2, 0, 1};

struct ConvOptions {
  Size2d stride = 1;
  Size2d padding = 0;
  Size2d dilation = 1;
  Index groups = 1;
  Activation activation = Activation::none;
};

/// The unfused form of a fused activation.
Tensor apply_activation(const Tensor& x, Activation activation);

/// The sizes of conv2d on these operands. Throws, naming `op`, if they do not fit.
kernels::ConvShape get_conv_shape(std::string_view op, const Tensor& x, const Tensor& weight,
                                  const Tensor& bias, const ConvOptions& options);

/// weight: [KH, KW, inputs / groups, outputs]
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options = {});

/// The adjoint of conv2d with the same options: it maps that op's output shape back to its input's.
/// Several input sizes give one output size when the stride is above 1; `output_padding` selects
/// one. weight: [KH, KW, outputs / groups, inputs]
Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                        const ConvOptions& options = {}, Size2d output_padding = 0);

/// x: [..., inputs], weight: [inputs, outputs]
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias,
              Activation activation = Activation::none);

}  // namespace falconet
