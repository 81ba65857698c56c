// Selects slices or elements along one axis of a contiguous tensor.
#pragma once

#include <span>

#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

/// `indices` must be within the axis, and may repeat.
Tensor index_select(const Tensor& x, int axis, std::span<const Index> indices);

/// The gradient with respect to an `x` of shape `input_shape`: dy scatter-added by `indices`.
Tensor index_select_backward(const Tensor& dy, int axis, std::span<const Index> indices,
                             const Shape& input_shape);

/// y[o, i, k] = x[o, indices[o, i, k], k], where `axis` is the middle one. `indices` is contiguous,
/// within the axis, and has the sizes of `x` along the other axes.
Tensor gather(const Tensor& x, int axis, const Tensor& indices);
Tensor gather_backward(const Tensor& dy, int axis, const Tensor& indices, const Shape& input_shape);

}  // namespace falconet::kernels
