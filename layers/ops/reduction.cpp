#include "falconet/layers/ops/reduction.h"

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/axis_reduction.h"
#include "falconet/core/kernels/reduce.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/arithmetic.h"
#include "falconet/layers/ops/indexing.h"

namespace falconet {
namespace {

// The kernels are floating-point. Integers are reduced in float64, which is exact up to 2^53.

Tensor to_reduction_dtype(const Tensor& x) {
  return is_floating_point(x.dtype()) ? x : x.to(DType::float64);
}

Tensor to_result_dtype(const Tensor& y, const Tensor& x) {
  return is_floating_point(x.dtype()) ? y : y.to(DType::int64);
}

Tensor record_sum(const Tensor& x, const Shape& shape) {
  const Tensor y = kernels::sum_to(to_reduction_dtype(x.detach()), shape);

  return record("sum", to_result_dtype(y, x), {x}, [input_shape = x.shape()](const Tensor& dy) {
    return Gradients{dy.broadcast_view(input_shape)};
  });
}

Tensor apply_keep_axis(const Tensor& y, int axis, KeepAxis keep) {
  return keep == KeepAxis::yes ? y : squeeze(y, axis);
}

/// total / max(count, 1)
Tensor divide_by_count(const Tensor& total, const Tensor& count) {
  if (is_traced(count)) return total / maximum(count, 1);
  return total / std::max(count.item(), 1.0);
}

}  // namespace

Tensor sum(const Tensor& x) { return is_traced(x) ? sum(reshape(x, {-1}), 0) : record_sum(x, {}); }

// The symbolics pass a non-negative axis: ONNX Runtime misreads a negative one on an empty input.
Tensor sum(const Tensor& x, int axis, KeepAxis keep) {
  Tensor y = record_sum(x, x.shape().with(axis, 1));
  if (is_traced(x))
    y = trace_op(y, "ReduceSum",
                 {x.to(y.dtype()), Tensor::from_indices({x.shape().resolve(axis)})});
  return apply_keep_axis(y, axis, keep);
}

Tensor mean(const Tensor& x) {
  return is_traced(x) ? mean(reshape(x, {-1}), 0)
                      : sum(x) / static_cast<double>(std::max<Index>(x.count(), 1));
}

Tensor mean(const Tensor& x, int axis, KeepAxis keep) {
  return divide_by_count(sum(x, axis, keep), get_size(x, axis));
}

Tensor max(const Tensor& x) { return max(reshape(x, {-1}), 0); }

Tensor max(const Tensor& x, int axis, KeepAxis keep) {
  require(x.size(axis) > 0, "max: axis {} of {} is empty", axis, x.shape());
  const ProfileScope profile_scope("max");
  const Tensor dense = to_reduction_dtype(x.detach()).contiguous();
  const Tensor maxima = kernels::reduce_max(dense, axis);
  Tensor y = record("max", to_result_dtype(maxima, x), {x}, [=](const Tensor& dy) {
    return Gradients{kernels::reduce_max_backward(dy.contiguous(), dense, maxima, axis)};
  });
  if (is_traced(x)) {
    y = trace_op(y, "ReduceMax", {x.to(y.dtype())},
                 {{"axes", std::vector<Index>{x.shape().resolve(axis)}}});
  }
  return apply_keep_axis(y, axis, keep);
}

Tensor min(const Tensor& x) { return min(reshape(x, {-1}), 0); }

Tensor min(const Tensor& x, int axis, KeepAxis keep) {
  require(x.size(axis) > 0, "min: axis {} of {} is empty", axis, x.shape());
  return -max(-x, axis, keep);
}

}  // namespace falconet
