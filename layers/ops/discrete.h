// Rounding, integer division, and searches that return int64 indices. None is differentiable.
#pragma once

#include "falconet/core/kernels/sort.h"
#include "falconet/layers/ops/creation.h"
#include "falconet/layers/ops/reduction.h"

namespace falconet {

Tensor floor(const Tensor& x);

// For int64 operands, as in Python: the quotient rounds down, and the remainder has the sign of
// the divisor. A divisor of 0 is an error.
Tensor floor_divide(const Tensor& a, const Tensor& b);
Tensor remainder(const Tensor& a, const Tensor& b);
inline Tensor floor_divide(const Tensor& a, Index b) { return floor_divide(a, scalar_like(a, b)); }
inline Tensor remainder(const Tensor& a, Index b) { return remainder(a, scalar_like(a, b)); }

/// The index of the first maximum along `axis`. As in max(), NaN is the maximum.
Tensor argmax(const Tensor& x, int axis, KeepAxis keep = KeepAxis::no);

/// The indices of topk(): the first min(k, x.size(axis)) elements along `axis` in `order`.
Tensor argtopk(const Tensor& x, Index k, int axis = -1, SortOrder order = SortOrder::descending);

/// The indices of sort().
Tensor argsort(const Tensor& x, int axis = -1, SortOrder order = SortOrder::ascending);

/// The row-major indices of the nonzero elements of `x`, flattened: [count].
Tensor flatnonzero(const Tensor& x);

/// The multi-indices of the nonzero elements, in row-major order: [count, x.rank()].
Tensor nonzero(const Tensor& x);

}  // namespace falconet
