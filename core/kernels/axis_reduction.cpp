#include "falconet/core/kernels/axis_reduction.h"

#include "falconet/core/kernels/range.h"
#include "falconet/core/kernels/simd/chunks.h"
#include "falconet/core/kernels/simd/math.h"
#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {
namespace {

constexpr Index kMaxLinesPerBlock = 256;

template <class T>
using PerLine = std::array<T, kMaxLinesPerBlock>;

/// A block of adjacent lines, small enough to stay in cache over several passes. Loops vectorize
/// along the lines if those are contiguous, and across them otherwise.
struct LineBlock {
  Index first_line, count;
  Index first, length, element_stride;  // The elements of the first line.

  /// Calls body(element index, line index) for each element.
  template <class Body>
  void for_each_element(const Body& body) const {
    const Index lines = count, start = first, size = length, stride = element_stride;
    if (stride == 1) {
      for (Index line = 0; line < lines; ++line) {
#pragma omp simd
        for (Index k = 0; k < size; ++k) body(start + line * size + k, line);
      }
      return;
    }
    for (Index k = 0; k < size; ++k) {
#pragma omp simd
      for (Index line = 0; line < lines; ++line) body(start + k * stride + line, line);
    }
  }

  /// Reduces term(element index, line index) over each line with `combine`.
  template <class T, class Combine, class Term>
  PerLine<T> reduce(T identity, const Combine& combine, const Term& term) const {
    PerLine<T> results;
    std::fill_n(results.begin(), count, identity);
    if (element_stride > 1) {
      for_each_element(
          [&](Index i, Index line) { results[line] = combine(results[line], term(i, line)); });
      return results;
    }
    for (Index line = 0, start = first; line < count; ++line, start += length) {
      results[line] =
          kernels::fold(length, identity, combine, [=](Index k) { return term(start + k, line); });
    }
    return results;
  }
};

/// Returns a tensor of `shape`, filled by parallel calls to body(block of lines of `x`, output
/// data).
template <class Body>
Tensor map_line_blocks(const Tensor& x, int axis, const Shape& shape, const Body& body) {
  const AxisSplit sizes(x.shape(), axis);
  Tensor out = Tensor::empty(shape, x.dtype());
  if (x.count() == 0) return out;
  const bool is_contiguous = sizes.inner == 1;
  const Range all_lines{0, is_contiguous ? sizes.outer : sizes.inner};
  // Narrow rows are not split between tasks, to avoid false sharing.
  const Index block_size =
      std::min(round_up(ceil_div(8192, sizes.length), is_contiguous ? 1 : 128), kMaxLinesPerBlock);
  const Index block_count = all_lines.count_blocks(block_size);
  const Index task_count = is_contiguous ? block_count : sizes.outer * block_count;
  const Index grain = get_rows_per_task(std::min(block_size, all_lines.size()) * sizes.length);
  dispatch_dtype(x.dtype(), [&]<class T>() {
    parallel_for_ranges(task_count, grain, [&](Index begin, Index end) {
      for (Index task = begin; task < end; ++task) {
        const Range line_range = all_lines.get_block(task % block_count, block_size);
        const Index line_offset = task / block_count * sizes.inner;
        const Index first = is_contiguous ? line_range.begin * sizes.length
                                          : line_offset * sizes.length + line_range.begin;
        const LineBlock lines{line_offset + line_range.begin, line_range.size(), first,
                              sizes.length, sizes.inner};
        vectorize<T>([&, values = out.data<T>()] { body(lines, values); });
      }
    });
  });
  return out;
}

/// The maximum of each line; an arbitrary element for a line that contains NaN.
template <class T>
PerLine<T> reduce_line_max(const LineBlock& lines, const T* x) {
  return lines.reduce(
      -std::numeric_limits<T>::infinity(), [](T a, T b) { return a > b ? a : b; },
      [=](Index i, Index) { return x[i]; });
}

/// Sets e = exp(x - maxima), which is at most 1, and returns the sum of each line. One flat loop
/// computes all exponentials, because a line may be much shorter than a vector.
template <class T>
PerLine<T> compute_shifted_exp(const LineBlock& lines, const T* x, const PerLine<T>& maxima, T* e) {
  lines.for_each_element([&](Index i, Index line) { e[i] = x[i] - maxima[line]; });
  const LineBlock flat{0, 1, lines.first, lines.count * lines.length, 1};
  (lines.element_stride == 1 ? flat : lines).for_each_element([=](Index i, Index) {
    e[i] = math::exp(e[i]);
  });
  return lines.reduce(T(0), std::plus(), [=](Index i, Index) { return e[i]; });
}

}  // namespace

AxisSplit::AxisSplit(const Shape& shape, int axis) : length(shape[axis]) {
  for (int a = 0; a < shape.resolve(axis); ++a) outer *= shape[a];
  for (int a = shape.resolve(axis) + 1; a < shape.rank(); ++a) inner *= shape[a];
}

Tensor softmax(const Tensor& x, int axis) {
  return map_line_blocks(x, axis, x.shape(), [&]<class T>(const LineBlock& lines, T* y) {
    PerLine<T> scale =
        compute_shifted_exp(lines, x.data<T>(), reduce_line_max(lines, x.data<T>()), y);
    for (Index line = 0; line < lines.count; ++line) scale[line] = 1 / scale[line];
    lines.for_each_element([&](Index i, Index line) { y[i] *= scale[line]; });
  });
}

Tensor softmax_backward(const Tensor& dy, const Tensor& y, int axis) {
  return map_line_blocks(y, axis, y.shape(), [&]<class T>(const LineBlock& lines, T* dx) {
    const T* grad_output = dy.data<T>();
    const T* probabilities = y.data<T>();
    const PerLine<T> sums = lines.reduce(
        T(0), std::plus(), [=](Index i, Index) { return grad_output[i] * probabilities[i]; });
    lines.for_each_element(
        [&](Index i, Index line) { dx[i] = probabilities[i] * (grad_output[i] - sums[line]); });
  });
}

Tensor log_softmax(const Tensor& x, int axis) {
  return map_line_blocks(x, axis, x.shape(), [&]<class T>(const LineBlock& lines, T* y) {
    const T* in = x.data<T>();
    const PerLine<T> maxima = reduce_line_max(lines, in);
    PerLine<T> sums = compute_shifted_exp(lines, in, maxima, y);
    for (Index line = 0; line < lines.count; ++line) sums[line] = math::log(sums[line]);
    lines.for_each_element([&](Index i, Index line) { y[i] = in[i] - maxima[line] - sums[line]; });
  });
}

Tensor log_softmax_backward(const Tensor& dy, const Tensor& y, int axis) {
  return map_line_blocks(y, axis, y.shape(), [&]<class T>(const LineBlock& lines, T* dx) {
    const T* grad_output = dy.data<T>();
    compute_shifted_exp(lines, y.data<T>(), {}, dx);
    const PerLine<T> sums =
        lines.reduce(T(0), std::plus(), [=](Index i, Index) { return grad_output[i]; });
    lines.for_each_element(
        [&](Index i, Index line) { dx[i] = grad_output[i] - dx[i] * sums[line]; });
  });
}

Tensor reduce_max(const Tensor& x, int axis) {
  return map_line_blocks(
      x, axis, x.shape().with(axis, 1), [&]<class T>(const LineBlock& lines, T* y) {
        const T* in = x.data<T>();
        const PerLine<T> maxima = reduce_line_max(lines, in);
        const PerLine<T> nan_sums = lines.reduce(T(0), std::plus(), [=](Index i, Index) {
          const T v = in[i];
          return std::isnan(v) ? v : 0;
        });
        for (Index line = 0; line < lines.count; ++line)
          y[lines.first_line + line] = maxima[line] + nan_sums[line];
      });
}

Tensor reduce_max_backward(const Tensor& dy, const Tensor& x, const Tensor& y, int axis) {
  return map_line_blocks(x, axis, x.shape(), [&]<class T>(const LineBlock& lines, T* dx) {
    const T* in = x.data<T>();
    const T* maxima = y.data<T>() + lines.first_line;
    const T* grad_output = dy.data<T>() + lines.first_line;
    const auto minimum = [](Index a, Index b) { return a < b ? a : b; };
    const PerLine<Index> argmax =
        lines.reduce(x.count(), minimum, [=, no_index = x.count()](Index i, Index line) {
          return ((in[i] == maxima[line]) | std::isnan(in[i])) ? i : no_index;
        });
    lines.for_each_element([=](Index i, Index) { dx[i] = 0; });
    for (Index line = 0; line < lines.count; ++line) dx[argmax[line]] = grad_output[line];
  });
}

}  // namespace falconet::kernels
