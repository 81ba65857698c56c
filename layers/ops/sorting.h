// Sorting along an axis. The sort is stable, and NaN is last in either order. The gradient flows to
// the selected elements.
#pragma once

#include "falconet/core/kernels/sort.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

struct Sorted {
  Tensor values;
  Tensor indices;  ///< int64, along the sorted axis.
};

/// The first min(k, x.size(axis)) elements along `axis` in `order`.
Sorted topk(const Tensor& x, Index k, int axis = -1, SortOrder order = SortOrder::descending);
Sorted sort(const Tensor& x, int axis = -1, SortOrder order = SortOrder::ascending);

}  // namespace falconet
