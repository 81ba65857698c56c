#include "falconet/layers/ops/discrete.h"

#include <algorithm>
#include <cmath>

#include "falconet/core/kernels/elementwise.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/arithmetic.h"
#include "falconet/layers/ops/indexing.h"

namespace falconet {
namespace {

template <class Function>
Tensor divide_integers(std::string_view op, const Tensor& a, const Tensor& b, Function function) {
  require(a.dtype() == DType::int64 && b.dtype() == DType::int64,
          "{}: expected int64 operands, but got {} and {}", op, get_name(a.dtype()),
          get_name(b.dtype()));
  require(!std::ranges::contains(b.indices(), 0), "{}: the divisor {} contains 0", op, b.shape());
  Tensor y = Tensor::empty(kernels::get_broadcast_shape(op, std::array{&a, &b}), DType::int64);
  kernels::map_into<Index>(y, function, a, b);
  return y;
}

/// Calls search(row, indices) for each row of `x` along `axis`. `indices` receives the
/// `result_size` results of that row, and takes the place of `axis` in the result.
template <class Search>
Tensor search_along_axis(const Tensor& x, int axis, Index result_size, const Search& search) {
  const DType dtype = x.dtype() == DType::boolean ? DType::int64 : x.dtype();
  const Tensor rows = transpose(x.detach().to(dtype), axis, -1).contiguous();
  const Index row_size = x.size(axis);
  const Tensor result = Tensor::empty(rows.shape().with(-1, result_size), DType::int64);
  const auto search_rows = [&]<class T>() {
    parallel_for_ranges(rows.shape().erase(-1).count(), get_rows_per_task(row_size),
                        [&](Index begin, Index end) {
                          for (Index row = begin; row < end; ++row) {
                            search(std::span<const T>(rows.data<T>() + row * row_size, row_size),
                                   result.data<Index>() + row * result_size);
                          }
                        });
  };
  dtype == DType::int64 ? search_rows.template operator()<Index>()
                        : dispatch_dtype(dtype, search_rows);
  return transpose(result, axis, -1);
}

}  // namespace

Tensor floor(const Tensor& x) {
  if (!is_floating_point(x.dtype())) return x;
  const Tensor y = kernels::map("floor", [](auto v) { return std::floor(v); }, x);
  return trace_elementwise(y, "Floor", {x});
}

Tensor floor_divide(const Tensor& a, const Tensor& b) {
  Tensor y = divide_integers("floor_divide", a, b, [](Index u, Index v) {
    return u / v - (u % v != 0 && (u < 0) != (v < 0) ? 1 : 0);
  });
  if (!is_any_traced({a, b})) return y;
  return trace_elementwise(y, "Div", {a - remainder(a, b), b});  // ONNX's Div truncates.
}

Tensor remainder(const Tensor& a, const Tensor& b) {
  const Tensor y = divide_integers("remainder", a, b, [](Index u, Index v) {
    return u % v + (u % v != 0 && (u < 0) != (v < 0) ? v : 0);
  });
  return trace_elementwise(y, "Mod", {a, b});
}

Tensor argmax(const Tensor& x, int axis, KeepAxis keep) {
  const ProfileScope profile_scope("argmax");
  require(x.size(axis) > 0, "argmax: axis {} of {} is empty", axis, x.shape());
  Tensor indices = search_along_axis(x, axis, 1, []<class T>(std::span<const T> row, Index* index) {
    *index = 0;
    T maximum = row[0];
    for (Index i = 1; i < std::ssize(row) && !std::isnan(maximum); ++i) {
      if (row[i] <= maximum) continue;
      maximum = row[i];
      *index = i;
    }
  });
  if (is_traced(x)) {
    indices = trace_op(indices, "ArgMax", {x.to(DType::float32)},
                       {{"axis", Index{x.shape().resolve(axis)}}});
  }
  return keep == KeepAxis::yes ? indices : squeeze(indices, axis);
}

Tensor argtopk(const Tensor& x, Index k, int axis, SortOrder order) {
  const ProfileScope profile_scope("topk");
  require(k >= 0, "topk: k is {}, but must not be negative", k);
  Tensor indices = search_along_axis(
      x, axis, std::min(k, x.size(axis)), [=]<class T>(std::span<const T> row, Index* result) {
        std::ranges::copy(kernels::select_top_k(row, k, order), result);
      });
  if (!is_traced(x)) return indices;
  const Tensor count = minimum(unsqueeze(get_size(x, axis), 0), Tensor::from_indices({k}));
  const Tensor keys = is_floating_point(x.dtype()) ? x : x.to(DType::int64);
  return trace_multi_output_op({Tensor::zeros(indices.shape(), keys.dtype()), indices}, "TopK",
                               {keys, count},
                               {{"axis", Index{x.shape().resolve(axis)}},
                                {"largest", Index{order == SortOrder::descending}}})[1];
}

Tensor argsort(const Tensor& x, int axis, SortOrder order) {
  return argtopk(x, kUnlimited, axis, order);
}

Tensor flatnonzero(const Tensor& x) {
  const ProfileScope profile_scope("nonzero");
  const Tensor mask = reshape(x.to(DType::boolean), {-1});
  if (is_traced(x)) {
    const Tensor example = Tensor::zeros({1, get_traced_row_count(x.count())}, DType::int64);
    return squeeze(trace_op(example, "NonZero", {mask}), 0);
  }
  std::vector<Index> indices;
  const std::span<const bool> elements(mask.data<bool>(), mask.count());
  for (Index i = 0; i < std::ssize(elements); ++i) {
    if (elements[i]) indices.push_back(i);
  }
  return Tensor::from_indices(indices);
}

Tensor nonzero(const Tensor& x) {
  require(x.rank() > 0, "nonzero: expected at least one axis, but got a scalar");
  Tensor flat_indices = flatnonzero(x);
  std::vector<Tensor> columns(x.rank());
  for (int axis = x.rank() - 1; axis > 0; --axis) {
    const Tensor size = maximum(get_size(x, axis), 1);
    columns[axis] = remainder(flat_indices, size);
    flat_indices = floor_divide(flat_indices, size);
  }
  columns[0] = flat_indices;
  return stack(columns, 1);
}

}  // namespace falconet
