#include "falconet/layers/ops/indexing.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/index_select.h"
#include "falconet/core/kernels/reduce.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/arithmetic.h"

namespace falconet {
namespace {

Tensor to_index_tensor(const Shape& shape) {
  return Tensor::from_indices({shape.begin(), shape.end()});
}

/// reshape() without a symbolic.
Tensor record_reshape(const Tensor& x, const Shape& shape) {
  return record("reshape", x.detach().contiguous().view(shape, get_contiguous_strides(shape)), {x},
                [input_shape = x.shape()](const Tensor& dy) {
                  return Gradients{record_reshape(dy, input_shape)};
                });
}

/// ONNX's Slice, in the layout that `x` already has.
Tensor trace_slice(const Tensor& y, const Tensor& x, int axis, Index begin, Index end, Index step) {
  if (!is_traced(x)) return y;
  const Shape layout = get_traced_layout(x);
  return trace_op(y, "Slice",
                  {x, Tensor::from_indices({begin}), Tensor::from_indices({end}),
                   Tensor::from_indices({layout[axis]}), Tensor::from_indices({step})},
                  {}, layout);
}

void check_indices(std::string_view op, std::span<const Index> indices, const Tensor& x, int axis) {
  const Index size = x.size(axis);
  for (const Index index : indices) {
    require(0 <= index && index < size, "{}: index {} is out of range for axis {} of {}", op, index,
            axis, x.shape());
  }
}

void check_index_dtype(std::string_view op, const Tensor& indices) {
  require(indices.dtype() == DType::int64, "{}: expected int64 indices, but got {} {}", op,
          get_name(indices.dtype()), indices.shape());
}

}  // namespace

Tensor reshape(const Tensor& x, Shape shape) {
  const Shape requested = shape;
  const Index* inferred = std::ranges::find(shape, -1);
  if (inferred != shape.end() && shape.count() < 0)
    shape[inferred - shape.begin()] = x.count() / -shape.count();
  require(shape.count() == x.count() && std::ranges::none_of(shape, [](Index s) { return s < 0; }),
          "reshape: {} cannot become {}", x.shape(), requested);
  const Tensor y = record_reshape(x, shape);
  return is_traced(x) ? trace_op(y, "Reshape", {x, to_index_tensor(requested)}) : y;
}

Tensor reshape_as(const Tensor& x, const Tensor& other) {
  Tensor y = reshape(x, other.shape());
  if (!is_traced(other)) return y;
  return trace_op(y, "Reshape", {x, trace_op(to_index_tensor(other.shape()), "Shape", {other})});
}

Tensor unsqueeze(const Tensor& x, int axis) {
  Tensor y = record_reshape(x, x.shape().insert(axis, 1));
  if (!is_traced(x)) return y;
  return trace_op(y, "Unsqueeze", {x, Tensor::from_indices({y.shape().resolve(axis)})});
}

Tensor squeeze(const Tensor& x, int axis) {
  require(x.size(axis) == 1, "squeeze: axis {} of {} does not have size 1", axis, x.shape());
  Tensor y = record_reshape(x, x.shape().erase(axis));
  if (!is_traced(x)) return y;
  return trace_op(y, "Squeeze", {x, Tensor::from_indices({x.shape().resolve(axis)})});
}

Tensor permute(const Tensor& x, const Shape& axes) {
  Shape shape;
  Shape strides;
  unsigned seen_axes = 0;
  for (const Index axis : axes) {
    shape.push_back(x.size(axis));
    strides.push_back(x.strides()[axis]);
    seen_axes |= 1U << x.shape().resolve(axis);
  }
  require(axes.rank() == x.rank() && seen_axes + 1 == 1U << x.rank(),
          "permute: {} is not a permutation of the axes of {}", axes, x.shape());
  const Tensor y = record("permute", x.detach().view(shape, strides), {x}, [=](const Tensor& dy) {
    return Gradients{permute(dy, invert_permutation(axes))};
  });
  return trace_permute(y, x, axes);
}

Tensor transpose(const Tensor& x, int axis_a, int axis_b) {
  Shape axes = make_identity_permutation(x.rank());
  std::swap(axes[x.shape().resolve(axis_a)], axes[x.shape().resolve(axis_b)]);
  return permute(x, axes);
}

Tensor slice(const Tensor& x, int axis, Index begin, Index end) {
  require(0 <= begin && begin <= end && end <= x.size(axis),
          "slice: [{}, {}) is not within axis {} of {}", begin, end, axis, x.shape());
  const Tensor y =
      x.detach().view(x.shape().with(axis, end - begin), x.strides(), begin * x.strides()[axis]);
  const auto backward = [=, input_shape = x.shape()](const Tensor& dy) {
    const Tensor dx = Tensor::zeros(input_shape, dy.dtype());
    slice(dx, axis, begin, end).copy_from(dy);
    return Gradients{dx};
  };
  return trace_slice(record("slice", y, {x}, backward), x, axis, begin, end, 1);
}

Tensor select(const Tensor& x, int axis, Index index) {
  const Tensor sliced = slice(x, axis, index, index + 1);
  const Tensor y =
      record("select", sliced.detach().view(x.shape().erase(axis), sliced.strides().erase(axis)),
             {sliced}, [=](const Tensor& dy) { return Gradients{unsqueeze(dy, axis)}; });
  return is_traced(x) ? trace_as(y, squeeze(sliced, axis)) : y;
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  Tensor y = record("broadcast_to", x.detach().broadcast_view(shape), {x},
                    [input_shape = x.shape()](const Tensor& dy) {
                      return Gradients{kernels::sum_to(dy, input_shape)};
                    });
  if (!is_traced(x)) return y;
  // In ONNX's Expand, a size of 1 keeps the input's size, which may be dynamic.
  Shape expansion = shape;
  for (int axis = -x.rank(); axis < 0; ++axis) {
    if (x.size(axis) == shape[axis]) expansion[axis] = 1;
  }
  return trace_op(y, "Expand", {x, to_index_tensor(expansion)});
}

Tensor concatenate(const std::vector<Tensor>& parts, int axis) {
  require(!parts.empty(), "concatenate: there are no tensors");
  if (parts.size() == 1) return parts[0];
  std::vector<Index> offsets{0};
  for (const Tensor& part : parts) {
    require(part.shape().with(axis, 0) == parts[0].shape().with(axis, 0) &&
                part.dtype() == parts[0].dtype(),
            "concatenate: {} {} and {} {} differ in more than axis {}", get_name(parts[0].dtype()),
            parts[0].shape(), get_name(part.dtype()), part.shape(), axis);
    offsets.push_back(offsets.back() + part.size(axis));
  }
  const auto split = [=](const Tensor& joined) {
    std::vector<Tensor> slices;
    for (size_t i = 1; i < offsets.size(); ++i)
      slices.push_back(slice(joined, axis, offsets[i - 1], offsets[i]));
    return slices;
  };
  const Tensor joined =
      Tensor::empty(parts[0].shape().with(axis, offsets.back()), parts[0].dtype());
  for (const auto& [destination, part] : std::views::zip(split(joined), parts))
    destination.copy_from(part);
  Tensor y = record("concatenate", joined, parts, split);
  if (!is_any_traced(parts)) return y;
  const Shape layout = get_traced_layout(parts[0]);
  return trace_op(y, "Concat", parts, {{"axis", layout[axis]}}, layout);
}

Tensor stack(const std::vector<Tensor>& parts, int axis) {
  require(!parts.empty(), "stack: there are no tensors");
  std::vector<Tensor> unsqueezed;
  for (const Tensor& part : parts) {
    require(part.shape() == parts[0].shape(), "stack: shapes {} and {} differ", parts[0].shape(),
            part.shape());
    unsqueezed.push_back(unsqueeze(part, axis));
  }
  return concatenate(unsqueezed, axis);
}

Tensor pad(const Tensor& x, int axis, Index before, Index after, double value) {
  require(before >= 0 && after >= 0, "pad: the amounts {} and {} must not be negative", before,
          after);
  const auto make_padding = [&](Index size) {
    return Tensor::full(x.shape().with(axis, size), value, x.dtype());
  };
  Tensor y = concatenate({make_padding(before), x, make_padding(after)}, axis);
  if (!is_traced(x)) return y;
  const Shape layout = get_traced_layout(x);
  std::vector<Index> amounts(2 * x.rank());
  amounts[layout[axis]] = before;
  amounts[x.rank() + layout[axis]] = after;
  return trace_op(y, "Pad", {x, Tensor::from_indices(amounts), Tensor::full({}, value, x.dtype())},
                  {}, layout);
}

Tensor flip(const Tensor& x, int axis) {
  const Tensor y = index_select(x, axis, x.size(axis) - 1 - arange(x.size(axis)));
  return trace_slice(y, x, axis, -1, std::numeric_limits<Index>::min(), -1);
}

Tensor index_select(const Tensor& x, int axis, const std::vector<Index>& indices) {
  const ProfileScope profile_scope("index_select");
  check_indices("index_select", indices, x, axis);
  Tensor y = record("index_select", kernels::index_select(x.detach().contiguous(), axis, indices),
                    {x}, [=, input_shape = x.shape()](const Tensor& dy) {
                      return Gradients{kernels::index_select_backward(dy.contiguous(), axis,
                                                                      indices, input_shape)};
                    });
  if (!is_traced(x)) return y;
  return trace_op(y, "Gather", {x, Tensor::from_indices(indices)},
                  {{"axis", Index{x.shape().resolve(axis)}}});
}

Tensor index_select(const Tensor& x, int axis, const Tensor& indices) {
  check_index_dtype("index_select", indices);
  const Index first_axis = x.shape().resolve(axis);
  Shape shape = x.shape().erase(axis);
  for (int i = 0; i < indices.rank(); ++i) shape = shape.insert(first_axis + i, indices.size(i));
  Tensor y = record_reshape(index_select(x, axis, indices.indices()), shape);
  if (!is_any_traced({x, indices})) return y;
  return trace_op(y, "Gather", {x, indices}, {{"axis", first_axis}});
}

Tensor gather(const Tensor& x, int axis, const Tensor& indices) {
  check_index_dtype("gather", indices);
  require(
      indices.rank() == x.rank() &&
          std::ranges::equal(indices.shape().erase(axis), x.shape().erase(axis), std::less_equal()),
      "gather: indices {} must have the rank of input {}, and be no larger except along axis {}",
      indices.shape(), x.shape(), axis);
  const ProfileScope profile_scope("gather");
  const Tensor dense_indices = indices.contiguous();
  check_indices("gather", {dense_indices.data<Index>(), static_cast<size_t>(indices.count())}, x,
                axis);
  Tensor source = x;
  for (int other = 0; other < x.rank(); ++other) {
    if (other != x.shape().resolve(axis) && indices.size(other) < x.size(other))
      source = slice(source, other, 0, indices.size(other));
  }
  const Tensor y =
      record("gather", kernels::gather(source.detach().contiguous(), axis, dense_indices), {source},
             [=, input_shape = source.shape()](const Tensor& dy) {
               return Gradients{
                   kernels::gather_backward(dy.contiguous(), axis, dense_indices, input_shape)};
             });
  return trace_op(y, "GatherElements", {x, indices}, {{"axis", Index{x.shape().resolve(axis)}}});
}

Tensor select_per_row(const Tensor& x, const std::vector<Index>& columns) {
  return select_per_row(x, Tensor::from_indices(columns));
}

Tensor select_per_row(const Tensor& x, const Tensor& columns) {
  check_index_dtype("select_per_row", columns);
  require(x.rank() >= 2 && columns.shape() == Shape{x.size(0)},
          "select_per_row: expected input [R, K, ...] and columns [R], but got {} and {}",
          x.shape(), columns.shape());
  check_indices("select_per_row", columns.indices(), x, 1);
  const Tensor rows = reshape(x, x.shape().erase(0).with(0, x.size(0) * x.size(1)));
  return index_select(rows, 0, arange(get_size(x, 0)) * get_size(x, 1) + columns);
}

}  // namespace falconet
