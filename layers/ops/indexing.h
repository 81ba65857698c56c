// Ops that rearrange elements without changing them. A negative axis counts from the end.
#pragma once

#include <vector>

#include "falconet/core/tensor/tensor.h"

namespace falconet {

// Views: the result shares the input's storage.

/// One size may be -1, and is then inferred. Copies only if `x` is not contiguous.
Tensor reshape(const Tensor& x, Shape shape);
/// reshape(x, other.shape()). Unlike reshape(), it exports with several dynamic sizes.
Tensor reshape_as(const Tensor& x, const Tensor& other);
/// Inserts an axis of size 1, which has index `axis` in the result.
Tensor unsqueeze(const Tensor& x, int axis);
/// Removes `axis`, which must have size 1.
Tensor squeeze(const Tensor& x, int axis);
/// Axis i of the result is axis axes[i] of `x`.
Tensor permute(const Tensor& x, const Shape& axes);
Tensor transpose(const Tensor& x, int axis_a = -2, int axis_b = -1);
/// The indices [begin, end) along `axis`.
Tensor slice(const Tensor& x, int axis, Index begin, Index end);
/// The slice at one `index`, without `axis`.
Tensor select(const Tensor& x, int axis, Index index);
Tensor broadcast_to(const Tensor& x, const Shape& shape);

// Copies.

Tensor concatenate(const std::vector<Tensor>& parts, int axis);
/// Joins tensors of one shape along a new axis, which has index `axis` in the result.
Tensor stack(const std::vector<Tensor>& parts, int axis);
/// Adds `before` and `after` elements equal to `value` at the two ends of `axis`.
Tensor pad(const Tensor& x, int axis, Index before, Index after, double value = 0);
/// Reverses the order of the elements along `axis`.
Tensor flip(const Tensor& x, int axis);

/// The slices at `indices` along `axis`, in that order. Indices may repeat.
Tensor index_select(const Tensor& x, int axis, const std::vector<Index>& indices);
/// index_select() with int64 `indices` of any shape, whose axes replace `axis` in the result.
Tensor index_select(const Tensor& x, int axis, const Tensor& indices);
/// As torch.gather: for axis 1, result[i, j, k] = x[i, indices[i, j, k], k]. `indices` is int64,
/// has the rank of `x`, and is no larger than `x` along the other axes.
Tensor gather(const Tensor& x, int axis, const Tensor& indices);
/// result[r] = x[r, columns[r]]: from [R, K, ...] to [R, ...].
Tensor select_per_row(const Tensor& x, const std::vector<Index>& columns);
Tensor select_per_row(const Tensor& x, const Tensor& columns);

}  // namespace falconet
