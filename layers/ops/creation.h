// Ops that create a tensor from a size or a scalar. None is differentiable.
//
// Tensor::size() is a C++ integer, which an export treats as a constant. These ops keep a size
// dynamic by holding it in a tensor.
#pragma once

#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// x.size(axis), as an int64 scalar.
Tensor get_size(const Tensor& x, int axis);

/// The int64 sequence 0, 1, ..., count - 1.
Tensor arange(Index count);
Tensor arange(const Tensor& count);

/// `value` in the shape and dtype of `x`.
Tensor full_like(const Tensor& x, double value);
inline Tensor zeros_like(const Tensor& x) { return full_like(x, 0); }

/// `value` as a scalar operand for `x`: in x's dtype if that is floating point, else in int64 if
/// `value` is an integer, else in float32.
Tensor scalar_like(const Tensor& x, double value);

}  // namespace falconet
