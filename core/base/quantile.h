#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace falconet {

/// The nearest-rank quantile: the smallest value with at least `fraction` of `values` at or below
/// it. Reorders `values`, which must be non-empty and free of NaN.
template <class T>
T quantile(std::vector<T>& values, double fraction) {
  const auto rank = static_cast<std::ptrdiff_t>(std::ceil(fraction * values.size()));
  const auto nth = values.begin() + std::max<std::ptrdiff_t>(rank - 1, 0);
  std::ranges::nth_element(values, nth);
  return *nth;
}

}  // namespace falconet
