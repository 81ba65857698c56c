// The greedy loop that every kind of NMS shares, and its ONNX symbolic.
#pragma once

#include <algorithm>
#include <cmath>

#include "falconet/core/kernels/sort.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// Visits the rows in descending order of `scores`, and keeps row i unless suppresses(kept, i) is
/// true for a row that is already kept. Returns the indices of at most `max_count` rows.
template <class Predicate>
Tensor suppress_greedily(const Tensor& scores, Index max_count, const Predicate& suppresses) {
  const ProfileScope profile_scope("nms");
  const std::vector<double> values = scores.values();
  std::vector<Index> keep_indices;
  for (const Index i : kernels::select_top_k<double>(values, kUnlimited)) {
    if (std::ssize(keep_indices) >= max_count || std::isnan(values[i])) break;
    if (std::ranges::none_of(keep_indices, [&](Index kept) { return suppresses(kept, i); }))
      keep_indices.push_back(i);
  }
  return Tensor::from_indices(keep_indices);
}

/// The symbolic of suppress_greedily(), with the predicate as a bool matrix [R, R].
Tensor trace_greedy_suppression(const Tensor& scores, Index max_count, const Tensor& suppresses);

}  // namespace falconet
