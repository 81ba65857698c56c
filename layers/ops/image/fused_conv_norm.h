#pragma once

#include "falconet/layers/ops/image/conv.h"
#include "falconet/layers/ops/image/norm.h"

namespace falconet {

/// A frozen norm is a scale and a bias for each channel.
struct FrozenNorm {
  Tensor weight, bias;
  RunningStatistics running;
};

/// frozen_norm(conv2d(x)), where the convolution has no bias or activation of its own. If no input
/// requires a gradient, the norm is folded into the convolution's epilogue, which saves a pass.
Tensor conv2d_and_norm(const Tensor& x, const Tensor& weight, const ConvOptions& conv,
                       const FrozenNorm& norm, const NormOptions& options);

}  // namespace falconet
