// Cache-blocked, parallel GEMM, C = A B, whose operands need not be materialized: a callback packs
// each block just before it is used. Convolution is then a GEMM without an im2col buffer.
#pragma once

#include <functional>

#include "falconet/core/kernels/gemm/prefetcher.h"
#include "falconet/core/kernels/range.h"
#include "falconet/core/runtime/precision.h"

namespace falconet::kernels {

/// A block of a row-major matrix, stored in a workspace.
struct MatrixBlock {
  Range rows, columns;
  float* data;  ///< The element at (rows.begin, columns.begin).
  Index stride;

  float* row(Index r) const { return data + (r - rows.begin) * stride; }
};

struct Gemm {
  Index rows, columns, depth;

  /// Packs a block of A or, if `a_is_transposed`, of A^T.
  std::function<void(const MatrixBlock&)> pack_a;
  bool a_is_transposed = false;

  /// Row k of B starts at get_b_row(k), and its elements are `b_column_stride` apart. If
  /// `b_column_stride` is 1, the rows must be evenly spaced, except for gaps.
  std::function<const float*(Index)> get_b_row;
  Index b_column_stride = 1;

  /// Receives each completed block of C.
  std::function<void(const MatrixBlock&)> store_c;

  Precision precision = Precision::float32;

  /// Prefetch hints: the approximate regions that pack_a reads and store_c writes for a block.
  std::function<StridedRegion(const MatrixBlock&)> get_a_region, get_c_region;
};

void run_gemm(const Gemm& gemm);

/// Split-K reduction: compute(split, partial) writes `size` floats for each split, in parallel, and
/// `total` receives their sum in split order. It parallelizes a GEMM with a small output and a long
/// reduction dimension.
void run_split_k(Index split_count, Index size, float* total,
                 const std::function<void(Index, float*)>& compute);

}  // namespace falconet::kernels
