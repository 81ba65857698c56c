#include "falconet/core/kernels/reduce.h"

#include <array>
#include <numeric>

#include "falconet/core/kernels/simd/chunks.h"
#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/core/runtime/profile.h"

namespace falconet::kernels {
namespace {

/// Runs of this many values accumulate in their own type, and the partial sums in float64.
constexpr Index kRunLength = 512;

template <class T>
double sum_run(const T* values, Index count) {
  double total = 0;
  for (; count > 0; count -= kRunLength, values += kRunLength) {
    total +=
        fold(std::min(count, kRunLength), T(0), std::plus(), [=](Index i) { return values[i]; });
  }
  return total;
}

/// Adds each of `rows` rows to sums[0, count).
template <class T>
void add_rows(const T* values, Index rows, Index stride, Index count, double* sums) {
  for (; rows >= 4; rows -= 4, values += 4 * stride) {
#pragma omp simd
    for (Index i = 0; i < count; ++i)
      sums[i] +=
          (values[i] + values[stride + i]) + (values[2 * stride + i] + values[3 * stride + i]);
  }
  for (; rows > 0; --rows, values += stride) {
#pragma omp simd
    for (Index i = 0; i < count; ++i) sums[i] += values[i];
  }
}

/// Reduces contiguous [outer, length, inner] to [outer, inner]. Each task sums one split of the
/// middle axis for one block of the inner axis. Several splits are then reduced recursively.
template <class T, class Sum>
void sum_middle_axis(const T* x, Index outer, Index length, Index inner, Sum* out) {
  constexpr Index kBlockSize = 1024;
  const Range all_rows{0, length};
  const Range all_columns{0, inner};
  const Index width = std::min(inner, kBlockSize);
  const Index grain = std::max<Index>(get_rows_per_task(width), 128);
  const Index split_count = std::max<Index>(all_rows.count_blocks(grain), 1);
  const Index block_count = all_columns.count_blocks(kBlockSize);
  const Storage partials(split_count > 1 ? outer * split_count * inner * Index{sizeof(double)} : 0);
  const Index task_count = outer * split_count * block_count;
  parallel_for_ranges(
      task_count, get_rows_per_task(std::min(length, grain) * width), [&](Index begin, Index end) {
        vectorize<T>([=, partial = partials.as<double>()] {
          if (inner == 1 && split_count == 1) {
            for (Index row = begin; row < end; ++row)
              out[row] = static_cast<Sum>(sum_run(x + row * length, length));
            return;
          }
          double sums[kBlockSize];
          for (Index task = begin; task < end; ++task) {
            const Index split = task / block_count;
            const Range rows = all_rows.get_block(split % split_count, grain);
            const Range columns = all_columns.get_block(task % block_count, kBlockSize);
            const Index count = columns.size();
            const T* values =
                x + (split / split_count * length + rows.begin) * inner + columns.begin;
            if (inner == 1) {
              sums[0] = sum_run(values, rows.size());
            } else {
              std::fill_n(sums, count, 0.0);
              add_rows(values, rows.size(), inner, count, sums);
            }
            const Index offset = split * inner + columns.begin;
            if (split_count > 1) std::copy_n(sums, count, partial + offset);
            if (split_count == 1) std::copy_n(sums, count, out + offset);
          }
        });
      });
  if (split_count > 1) sum_middle_axis(partials.as<double>(), outer, split_count, inner, out);
}

}  // namespace

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x.detach();
  const ProfileScope profile_scope("sum");
  const auto get_target_size = [&](int axis) { return axis < -shape.rank() ? 1 : shape[axis]; };
  Tensor result = x.detach().contiguous();
  // Each run of adjacent reduced axes is summed in one pass.
  Index inner = 1;
  for (int axis = -1; axis >= -x.rank();) {
    if (get_target_size(axis) != 1) {
      inner *= x.size(axis--);
      continue;
    }
    Index length = 1;
    while (axis >= -x.rank() && get_target_size(axis) == 1) length *= x.size(axis--);
    if (length == 1) continue;
    Index outer = 1;
    for (int outer_axis = axis; outer_axis >= -x.rank(); --outer_axis) outer *= x.size(outer_axis);
    const Tensor sums = Tensor::empty({outer, inner}, x.dtype());
    dispatch_dtype(x.dtype(), [&]<class T>() {
      sum_middle_axis(result.data<T>(), outer, length, inner, sums.data<T>());
    });
    result = sums;
  }
  return result.view(shape, get_contiguous_strides(shape));
}

double sum_of_squares(const Tensor& x) {
  const Tensor contiguous = x.detach().contiguous();
  std::vector<double> partials(ceil_div(x.count(), kElementsPerTask));
  dispatch_dtype(x.dtype(), [&]<class T>() {
    parallel_for_ranges(x.count(), kElementsPerTask, [&](Index begin, Index end) {
      vectorize<T>([&, values = contiguous.data<T>() + begin] {
        partials[begin / kElementsPerTask] = fold(
            end - begin, 0.0, std::plus(), [=](Index i) { return double{values[i]} * values[i]; });
      });
    });
  });
  return std::accumulate(partials.begin(), partials.end(), 0.0);
}

}  // namespace falconet::kernels
