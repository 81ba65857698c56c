// The GEMM micro-kernel, in which the implicit GEMM and dense Winograd convolutions spend their
// time.
#pragma once

#include "falconet/core/kernels/gemm/prefetcher.h"
#include "falconet/core/runtime/precision.h"

namespace falconet::kernels {

/// Rows of the register tile of C (MR in BLIS).
constexpr Index kTileRows = 6;

/// Columns of the register tile of C (NR in BLIS): 16 with AVX2 or NEON, 64 with AVX-512.
Index get_panel_width();

/// C[rows, columns] = A[rows, depth] B[depth, columns], or += with `accumulate`.
///
/// B is packed in panels, each a contiguous [depth, get_panel_width()] array, so that the
/// micro-kernel reads it sequentially. B and C are accessed in full vectors: their rows must have
/// capacity for `columns` rounded up to the vector width.
///
/// In bfloat16, each element of A and B is a word of two operands (see bfloat16.h), and `depth`
/// counts words.
struct PanelGemm {
  Index rows, columns, depth;
  const float* a;
  Index a_row_stride, a_depth_stride;
  const float* b;
  Index b_panel_stride;
  float* c;
  Index c_row_stride;
  bool accumulate = false;
  Precision precision = Precision::float32;
  Index b_depth_stride = 0;        ///< If nonzero, B is not packed, and this is its row stride.
  Prefetcher::Regions prefetch{};  ///< Memory to prefetch during this product.
};

void multiply_panels(const PanelGemm& gemm);

}  // namespace falconet::kernels
