#include "falconet/layers/ops/creation.h"

#include <cmath>
#include <numeric>

#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/indexing.h"

namespace falconet {
namespace {

Tensor make_index_scalar(Index value) {
  return Tensor::full({}, static_cast<double>(value), DType::int64);
}

}  // namespace

Tensor get_size(const Tensor& x, int axis) {
  Tensor size = make_index_scalar(x.size(axis));
  if (!is_traced(x)) return size;
  // Reading the shape in the value's own layout avoids a Transpose.
  const Shape layout = get_traced_layout(x);
  const Tensor shape = trace_op(Tensor::zeros({x.rank()}, DType::int64), "Shape",
                                {permute(x, invert_permutation(layout))});
  return trace_as(size, select(shape, 0, layout[axis]));
}

Tensor arange(Index count) {
  Tensor result = Tensor::empty({count}, DType::int64);
  std::iota(result.data<Index>(), result.data<Index>() + count, Index{0});
  return result;
}

Tensor arange(const Tensor& count) {
  require(count.dtype() == DType::int64 && count.rank() == 0,
          "arange: expected an int64 scalar, but got {} {}", get_name(count.dtype()),
          count.shape());
  Tensor result = arange(*count.data<Index>());
  if (!is_traced(count)) return result;
  return trace_op(result, "Range", {make_index_scalar(0), count, make_index_scalar(1)});
}

Tensor full_like(const Tensor& x, double value) {
  Tensor result = Tensor::full(x.shape(), value, x.dtype());
  if (!is_traced(x)) return result;
  const Tensor shape = trace_op(Tensor::zeros({x.rank()}, DType::int64), "Shape", {x});
  return trace_op(result, "Expand", {Tensor::full({}, value, x.dtype()), shape});
}

Tensor scalar_like(const Tensor& x, double value) {
  if (is_floating_point(x.dtype())) return Tensor::full({}, value, x.dtype());
  const bool is_integer = value == std::trunc(value) && std::abs(value) < 0x1p63;
  return Tensor::full({}, value, is_integer ? DType::int64 : DType::float32);
}

}  // namespace falconet
