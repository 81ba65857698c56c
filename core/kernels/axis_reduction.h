// Kernels that reduce along one axis. A line is the 1-D slice along that axis. All tensors must be
// contiguous.
#pragma once

#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

/// A shape flattened to [outer, length, inner], where `length` is the size of `axis`.
struct AxisSplit {
  AxisSplit(const Shape& shape, int axis);

  Index outer = 1, length, inner = 1;
};

/// y = e^x / sum e^x, and dx = y (dy - sum dy y).
Tensor softmax(const Tensor& x, int axis);
Tensor softmax_backward(const Tensor& dy, const Tensor& y, int axis);

/// y = x - log sum e^x, and dx = dy - e^y sum dy.
Tensor log_softmax(const Tensor& x, int axis);
Tensor log_softmax_backward(const Tensor& dy, const Tensor& y, int axis);

/// y = max x, keeping the axis with size 1. dy goes to the first maximum. NaN propagates.
Tensor reduce_max(const Tensor& x, int axis);
Tensor reduce_max_backward(const Tensor& dy, const Tensor& x, const Tensor& y, int axis);

}  // namespace falconet::kernels
