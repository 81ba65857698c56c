#include "falconet/core/kernels/sort.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace falconet::kernels {

namespace {

/// A key whose order is the reverse of the value's. For integers, ~value cannot overflow.
template <class T>
T reverse_key(T value) {
  if constexpr (std::is_integral_v<T>) {
    return ~value;
  } else {
    return -value;
  }
}

}  // namespace

template <class T>
std::vector<Index> select_top_k(std::span<const T> values, Index k, SortOrder order) {
  using Entry = std::pair<T, Index>;  // A key that sorts in ascending order, and its index.
  const auto precedes = [](const Entry& a, const Entry& b) {
    return a.first != b.first ? a.first < b.first : a.second < b.second;
  };
  k = std::min(k, std::ssize(values));
  if (k == 0) return {};
  std::vector<Entry> entries;
  entries.reserve(std::min<size_t>(2 * k, values.size()));
  std::optional<T> threshold;  // The k-th key so far. It rejects most values with one comparison.
  const auto keep_top_k = [&] {
    std::nth_element(entries.begin(), entries.begin() + (k - 1), entries.end(), precedes);
    entries.resize(k);
    threshold = entries.back().first;
  };
  std::vector<Index> nan_indices;
  for (Index i = 0; i < std::ssize(values); ++i) {
    const T key = order == SortOrder::descending ? reverse_key(values[i]) : values[i];
    if (threshold && key >= *threshold) continue;
    if (std::isnan(key)) {
      nan_indices.push_back(i);
      continue;
    }
    entries.emplace_back(key, i);
    if (std::ssize(entries) == 2 * k) keep_top_k();
  }
  if (std::ssize(entries) > k) keep_top_k();
  std::sort(entries.begin(), entries.end(), precedes);

  std::vector<Index> indices(k);
  for (size_t i = 0; i < indices.size(); ++i)
    indices[i] = i < entries.size() ? entries[i].second : nan_indices[i - entries.size()];
  return indices;
}

template std::vector<Index> select_top_k(std::span<const float>, Index, SortOrder);
template std::vector<Index> select_top_k(std::span<const double>, Index, SortOrder);
template std::vector<Index> select_top_k(std::span<const Index>, Index, SortOrder);

}  // namespace falconet::kernels
