// Sum reductions. All but the first few additions are in float64, and the summation order depends
// only on the shape.
#pragma once

#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

/// Sums `x` to `shape`, which must broadcast to x.shape(): the adjoint of broadcasting.
Tensor sum_to(const Tensor& x, const Shape& shape);

double sum_of_squares(const Tensor& x);

}  // namespace falconet::kernels
