#include "falconet/core/kernels/index_select.h"

#include "falconet/core/kernels/axis_reduction.h"
#include "falconet/core/kernels/range.h"
#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {
namespace {

/// Calls visit(input offset, output offset) for each output element. Indices may repeat, so each
/// task owns a disjoint part of the input: some outer slices, and a range of index values.
template <class Visitor>
void for_each_selected(AxisSplit x, std::span<const Index> indices, const Visitor& visit) {
  const Index count = std::ssize(indices);
  const Index slice_size = count * x.inner;
  const Index part_count =
      std::clamp<Index>(std::min(slice_size / kElementsPerTask, x.inner / 4), 1, 8);
  parallel_for_ranges(
      x.outer * part_count, get_rows_per_task(slice_size), [&](Index begin, Index end) {
        vectorize([=, index_data = indices.data()] {
          for (Index task = begin; task < end; ++task) {
            const Index outer = part_count > 1 ? task / part_count : task;
            if (x.inner == 1) {
              for (Index i = 0; i < count; ++i)
                visit(outer * x.length + index_data[i], outer * count + i);
              continue;
            }
            const Range owned = Range{0, x.length}.get_part(task % part_count, part_count);
            for (Index i = 0; i < count; ++i) {
              if (!owned.contains(index_data[i])) continue;
              const Index input_offset = (outer * x.length + index_data[i]) * x.inner;
              const Index output_offset = (outer * count + i) * x.inner;

#pragma omp simd
              for (Index k = 0; k < x.inner; ++k) visit(input_offset + k, output_offset + k);
            }
          }
        });
      });
}

/// Calls visit(input offset, output offset) for each element of a gather. A task owns outer slices.
template <class Visitor>
void for_each_gathered(AxisSplit x, const Tensor& indices, int axis, const Visitor& visit) {
  const Index count = indices.size(axis);
  parallel_for_ranges(x.outer, get_rows_per_task(count * x.inner),
                      [&, index_data = indices.data<Index>()](Index begin, Index end) {
                        Index offset = begin * count * x.inner;
                        for (Index outer = begin; outer < end; ++outer) {
                          for (Index i = 0; i < count; ++i) {
                            for (Index k = 0; k < x.inner; ++k, ++offset)
                              visit((outer * x.length + index_data[offset]) * x.inner + k, offset);
                          }
                        }
                      });
}

}  // namespace

Tensor index_select(const Tensor& x, int axis, std::span<const Index> indices) {
  Tensor y = Tensor::empty(x.shape().with(axis, std::ssize(indices)), x.dtype());
  dispatch_all_dtypes(x.dtype(), [&]<class T>() {
    for_each_selected(
        {x.shape(), axis}, indices,
        [in = x.data<T>(), out = y.data<T>()](Index from, Index to) { out[to] = in[from]; });
  });
  return y;
}

Tensor index_select_backward(const Tensor& dy, int axis, std::span<const Index> indices,
                             const Shape& shape) {
  Tensor dx = Tensor::zeros(shape, dy.dtype());
  dispatch_dtype(dx.dtype(), [&]<class T>() {
    for_each_selected(
        {shape, axis}, indices,
        [in = dy.data<T>(), out = dx.data<T>()](Index to, Index from) { out[to] += in[from]; });
  });
  return dx;
}

Tensor gather(const Tensor& x, int axis, const Tensor& indices) {
  Tensor y = Tensor::empty(indices.shape(), x.dtype());
  dispatch_all_dtypes(x.dtype(), [&]<class T>() {
    for_each_gathered(
        {x.shape(), axis}, indices, axis,
        [in = x.data<T>(), out = y.data<T>()](Index from, Index to) { out[to] = in[from]; });
  });
  return y;
}

Tensor gather_backward(const Tensor& dy, int axis, const Tensor& indices,
                       const Shape& input_shape) {
  Tensor dx = Tensor::zeros(input_shape, dy.dtype());
  dispatch_dtype(dx.dtype(), [&]<class T>() {
    for_each_gathered(
        {input_shape, axis}, indices, axis,
        [in = dy.data<T>(), out = dx.data<T>()](Index to, Index from) { out[to] += in[from]; });
  });
  return dx;
}

}  // namespace falconet::kernels
