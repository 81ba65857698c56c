// Reductions, over all elements or along one axis. For an int64 or bool input, sum, max and min
// return int64, and mean returns float32.
#pragma once

#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// Whether a reduced axis stays, with size 1: PyTorch's keepdim.
enum class KeepAxis { no, yes };

Tensor sum(const Tensor& x);
Tensor sum(const Tensor& x, int axis, KeepAxis keep = KeepAxis::no);
/// The mean of no elements is 0, so that a loss over no RoIs contributes nothing.
Tensor mean(const Tensor& x);
Tensor mean(const Tensor& x, int axis, KeepAxis keep = KeepAxis::no);
/// In max() and min(), the gradient goes to the first of equal values, and NaN propagates.
Tensor max(const Tensor& x);
Tensor max(const Tensor& x, int axis, KeepAxis keep = KeepAxis::no);
Tensor min(const Tensor& x);
Tensor min(const Tensor& x, int axis, KeepAxis keep = KeepAxis::no);

}  // namespace falconet
