// Orders the elements of an array by value.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "falconet/core/base/index.h"

namespace falconet {

/// A count that means "no limit".
constexpr Index kUnlimited = std::numeric_limits<Index>::max();

enum class SortOrder { ascending, descending };

namespace kernels {

/// The indices of the first min(k, size) values in `order`. The sort is stable, and NaN is last in
/// either order. T is float, double or Index.
template <class T>
std::vector<Index> select_top_k(std::span<const T> values, Index k,
                                SortOrder order = SortOrder::descending);

}  // namespace kernels

}  // namespace falconet
