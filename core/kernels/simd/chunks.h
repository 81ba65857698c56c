// Loops whose inner trip count is a compile-time constant, so that the accumulators stay in
// registers.
#pragma once

#include <algorithm>
#include <type_traits>

#include "falconet/core/kernels/gemm/prefetcher.h"

namespace falconet::kernels {

template <Index kSize>
using ChunkWidth = std::integral_constant<Index, kSize>;

/// Covers [0, count) with calls to body(start, ChunkWidth). The last chunk may overlap the previous
/// one, so `body` must be idempotent.
template <class Body>
void for_each_chunk(Index count, const Body& body) {
  if (count < kMaxLanes) {
    for (Index i = 0; i < count; ++i) body(i, ChunkWidth<1>());
    return;
  }
  Index i = 0;
  for (; i + 4 * kMaxLanes <= count; i += 4 * kMaxLanes) body(i, ChunkWidth<4 * kMaxLanes>());
  for (; i < count; i += kMaxLanes) body(std::min(i, count - kMaxLanes), ChunkWidth<kMaxLanes>());
}

/// Reduces term(0) ... term(count - 1) with `combine`. A vector of independent accumulators breaks
/// the loop-carried dependency.
template <class T, class Join, class Term>
T fold(Index count, T identity, const Join& combine, const Term& term) {
  T result = identity;
  const Index vectorized_count = count / kMaxLanes * kMaxLanes;
  if (vectorized_count > 0) {
    T accumulators[kMaxLanes];
#pragma omp simd
    for (Index j = 0; j < kMaxLanes; ++j) accumulators[j] = term(j);
    for (Index k = kMaxLanes; k < vectorized_count; k += kMaxLanes) {
#pragma omp simd
      for (Index j = 0; j < kMaxLanes; ++j) accumulators[j] = combine(accumulators[j], term(k + j));
    }
    T partials[4];
#pragma omp simd
    for (Index j = 0; j < 4; ++j)
      partials[j] = combine(combine(accumulators[j], accumulators[j + 4]),
                            combine(accumulators[j + 8], accumulators[j + 12]));
    result = combine(combine(partials[0], partials[1]), combine(partials[2], partials[3]));
  }
  for (Index k = vectorized_count; k < count; ++k) result = combine(result, term(k));
  return result;
}

}  // namespace falconet::kernels
