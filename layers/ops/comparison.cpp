#include "falconet/layers/ops/comparison.h"

#include "falconet/core/kernels/elementwise.h"
#include "falconet/layers/export/symbolic.h"

namespace falconet {
namespace {

template <class Predicate>
Tensor compare(std::string_view op, std::string_view onnx_op_type, const Tensor& a, const Tensor& b,
               Predicate predicate) {
  const ProfileScope profile_scope(op);
  const std::array operands{&a, &b};
  const DType dtype = kernels::promote_dtypes(op, operands, DType::int64);
  const Tensor y = Tensor::empty(kernels::get_broadcast_shape(op, operands), DType::boolean);
  dispatch_all_dtypes(dtype, [&]<class T>() { kernels::map_into<bool, T>(y, predicate, a, b); });
  return trace_elementwise(y, onnx_op_type, {a.detach().to(dtype), b.detach().to(dtype)});
}

template <class Function>
Tensor apply_logical_op(std::string_view op, std::string_view onnx_op_type, const Tensor& a,
                        const Tensor& b, Function function) {
  const Tensor left = a.to(DType::boolean);
  const Tensor right = b.to(DType::boolean);
  const Tensor y =
      Tensor::empty(kernels::get_broadcast_shape(op, std::array{&a, &b}), DType::boolean);
  kernels::map_into<bool>(y, function, left, right);
  return trace_elementwise(y, onnx_op_type, {left, right});
}

}  // namespace

Tensor operator<(const Tensor& a, const Tensor& b) {
  return compare("less", "Less", a, b, std::less());
}

Tensor operator<=(const Tensor& a, const Tensor& b) {
  return compare("less_equal", "LessOrEqual", a, b, std::less_equal());
}

Tensor eq(const Tensor& a, const Tensor& b) {
  return compare("eq", "Equal", a, b, std::equal_to());
}

Tensor operator&(const Tensor& a, const Tensor& b) {
  return apply_logical_op("logical_and", "And", a, b, std::bit_and<bool>());
}

Tensor operator|(const Tensor& a, const Tensor& b) {
  return apply_logical_op("logical_or", "Or", a, b, std::bit_or<bool>());
}

Tensor operator~(const Tensor& x) { return eq(x, 0); }

}  // namespace falconet
