// Iteration over strided tensors. Adjacent contiguous axes are merged, so that inner loops are as
// long as possible.
#pragma once

#include <array>
#include <span>

#include "falconet/core/kernels/range.h"
#include "falconet/core/tensor/shape.h"

namespace falconet::kernels {

/// The axes of `shape` in one or two layouts, innermost first, merged where both allow it.
/// There is at least one axis, and axes of size 1 are dropped.
struct MergedAxes {
  struct Axis {
    Index size = 1;
    std::array<Index, 2> stride{1, 1};
  };

  MergedAxes(const Shape& shape, const Shape& strides, const Shape& other_strides);

  std::array<Axis, Shape::kMaxRank> axes;
  int count = 0;
};

/// The elements of a strided tensor, numbered in row-major order.
class StridedIterator {
 public:
  StridedIterator(const Shape& shape, const Shape& strides) : merged_(shape, strides, strides) {}

  bool is_dense() const { return merged_.count == 1 && merged_.axes[0].stride[0] == 1; }

  /// Copies a range of the elements to a contiguous array.
  template <class T>
  void gather(const T* data, Range elements, T* destination) const;
  /// Copies a contiguous array to a range of the elements.
  template <class T>
  void scatter(const T* source, Range elements, T* data) const;

 private:
  template <class Visit>
  void for_each_run(Range elements, const Visit& visit) const;

  MergedAxes merged_;
};

}  // namespace falconet::kernels
