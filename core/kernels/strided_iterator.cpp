#include "falconet/core/kernels/strided_iterator.h"

#include "falconet/core/kernels/simd/vectorize.h"

namespace falconet::kernels {

/// Only float32 loops are compiled for each instruction set.
template <class T>
using LoopScalar = std::conditional_t<std::is_same_v<T, float>, float, double>;

MergedAxes::MergedAxes(const Shape& shape, const Shape& strides, const Shape& other_strides) {
  for (int a = shape.rank() - 1; a >= 0; --a) {
    if (shape[a] == 1) continue;
    const Axis axis{shape[a], {strides[a], other_strides[a]}};
    Axis& last = axes[std::max(count - 1, 0)];
    if (count > 0 &&
        axis.stride == std::array{last.stride[0] * last.size, last.stride[1] * last.size}) {
      last.size *= axis.size;
    } else {
      axes[count++] = axis;
    }
  }
  count = std::max(count, 1);
}

/// Calls visit(offset in the tensor, elements before the run, length) for each run along the
/// innermost axis. The multi-index is incremented with carries, so only the start needs divisions.
template <class Visit>
void StridedIterator::for_each_run(Range elements, const Visit& visit) const {
  const auto& axes = merged_.axes;
  std::array<Index, Shape::kMaxRank> index{};
  Index offset = 0;
  Index remainder = elements.begin;
  for (int a = 0; a < merged_.count && remainder > 0; remainder /= axes[a++].size) {
    index[a] = remainder % axes[a].size;
    if (a > 0) offset += index[a] * axes[a].stride[0];
  }
  for (Index visited = 0, start = index[0]; visited < elements.size(); start = 0) {
    const Index length = std::min(elements.size() - visited, axes[0].size - start);
    visit(offset + start * axes[0].stride[0], visited, length);
    visited += length;
    for (int a = 1; a < merged_.count; ++a) {
      offset += axes[a].stride[0];
      if (++index[a] < axes[a].size) break;
      offset -= axes[a].size * axes[a].stride[0];
      index[a] = 0;
    }
  }
}

template <class T>
void StridedIterator::gather(const T* data, Range elements, T* destination) const {
  const auto run_with_stride = [&](auto element_stride) {
    vectorize<LoopScalar<T>>([=, this] {
      for_each_run(elements, [=](Index offset, Index visited, Index length) {
#pragma omp simd
        for (Index i = 0; i < length; ++i)
          destination[visited + i] = data[offset + i * element_stride];
      });
    });
  };
  // A compile-time stride makes the loop a plain copy or a fill.
  const Index element_stride = merged_.axes[0].stride[0];
  if (element_stride == 1) return run_with_stride(std::true_type());
  if (element_stride == 0) return run_with_stride(std::false_type());
  run_with_stride(element_stride);
}

template <class T>
void StridedIterator::scatter(const T* source, Range elements, T* data) const {
  vectorize<LoopScalar<T>>([=, this, element_stride = merged_.axes[0].stride[0]] {
    for_each_run(elements, [=](Index offset, Index visited, Index length) {
      if (element_stride == 1) {
#pragma omp simd
        for (Index i = 0; i < length; ++i) data[offset + i] = source[visited + i];
      } else {
        for (Index i = 0; i < length; ++i) data[offset + i * element_stride] = source[visited + i];
      }
    });
  });
}

template void StridedIterator::gather(const float*, Range, float*) const;
template void StridedIterator::gather(const double*, Range, double*) const;
template void StridedIterator::gather(const Index*, Range, Index*) const;
template void StridedIterator::gather(const bool*, Range, bool*) const;
template void StridedIterator::scatter(const Index*, Range, Index*) const;
template void StridedIterator::scatter(const bool*, Range, bool*) const;
template void StridedIterator::scatter(const float*, Range, float*) const;
template void StridedIterator::scatter(const double*, Range, double*) const;

}  // namespace falconet::kernels
