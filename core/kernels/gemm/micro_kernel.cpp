#include "falconet/core/kernels/gemm/micro_kernel.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "falconet/core/kernels/gemm/bfloat16.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "falconet/core/kernels/gemm/micro_kernel.cpp"
#include <hwy/foreach_target.h>

#include "falconet/core/kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace falconet::kernels::HWY_NAMESPACE {

// 6 x 2 accumulators use most of 16 vector registers, and 6 x 4 most of 32.
constexpr Index kTileVectors = HWY_ARCH_ARM_A64 || HWY_TARGET == HWY_AVX3 ? 4 : 2;
constexpr Index kPanelWidth = kTileVectors * kLanes;

struct Float32 {
  static HWY_INLINE Vector multiply_add(Vector sum, Vector a, Vector b) {
    return hn::MulAdd(a, b, sum);
  }
};

#if HWY_TARGET == HWY_AVX3
/// vdpbf16ps adds two bfloat16 products per lane. Highway 1.0 does not wrap this instruction.
struct Bfloat16 {
  static HWY_INLINE Vector multiply_add(Vector sum, Vector a, Vector b) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
};
#endif

/// The micro-kernel: accumulates one tile of C in registers. Each step loads a row of B and
/// broadcasts one element of A per tile row, so kRows + kVectors loads feed kRows x kVectors
/// multiply-adds.
template <class Arithmetic, Index kRows, Index kVectors>
HWY_NOINLINE HWY_FLATTEN void run_micro_kernel(const PanelGemm& gemm, const float* a,
                                               const float* b, float* c, Prefetcher& prefetcher) {
  const Index row_stride = gemm.a_row_stride;
  const Index depth_stride = gemm.a_depth_stride;
  const Index b_stride = gemm.b_depth_stride != 0 ? gemm.b_depth_stride : kPanelWidth;
  const Index c_stride = gemm.c_row_stride;
  Vector accumulators[kRows][kVectors];
#pragma GCC unroll 24
  for (Index i = 0; i < kRows * kVectors; ++i) {
    accumulators[i / kVectors][i % kVectors] = hn::Zero(kTag);
    __builtin_prefetch(c + i / kVectors * c_stride + i % kVectors * kLanes, 1);
  }
  const auto run_step = [&]() HWY_ATTR {
#pragma GCC unroll 6
    for (Index row = 0; row < kRows; ++row) {
      const auto value = hn::Set(kTag, a[row * row_stride]);
#pragma GCC unroll 4
      for (Index v = 0; v < kVectors; ++v) {
        accumulators[row][v] =
            Arithmetic::multiply_add(accumulators[row][v], value, hn::LoadU(kTag, b + v * kLanes));
      }
    }
    a += depth_stride;
    b += b_stride;
  };
  // One prefetched cache line per 384 multiply-adds roughly matches memory bandwidth.
  constexpr Index kStepsPerLine = std::min<Index>(64 / kPanelWidth, 4);
  Index remaining_steps = gemm.depth;
  for (; remaining_steps >= kStepsPerLine; remaining_steps -= kStepsPerLine) {
    prefetcher.prefetch_line();
#pragma GCC unroll 4
    for (Index i = 0; i < kStepsPerLine; ++i) run_step();
  }
  for (; remaining_steps > 0; --remaining_steps) run_step();

  const bool accumulate = gemm.accumulate;
#pragma GCC unroll 24
  for (Index i = 0; i < kRows * kVectors; ++i) {
    float* out = c + i / kVectors * c_stride + i % kVectors * kLanes;
    const auto sum = accumulators[i / kVectors][i % kVectors];
    hn::StoreU(accumulate ? sum + hn::LoadU(kTag, out) : sum, kTag, out);
  }
}

/// Selects the smallest micro-kernel that covers `rows` x `columns`, for tiles at the edge of C.
template <class Arithmetic, Index kRows = kTileRows, Index kVectors = kTileVectors>
HWY_INLINE void dispatch_micro_kernel(Index rows, Index columns, const PanelGemm& gemm,
                                      const float* a, const float* b, float* c,
                                      Prefetcher& prefetcher) {
  if constexpr (kRows > 1) {
    if (rows < kRows)
      return dispatch_micro_kernel<Arithmetic, kRows - 1, kVectors>(rows, columns, gemm, a, b, c,
                                                                    prefetcher);
  }
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * kLanes) {
      return dispatch_micro_kernel<Arithmetic, kRows, kVectors - 1>(rows, columns, gemm, a, b, c,
                                                                    prefetcher);
    }
  }
  run_micro_kernel<Arithmetic, kRows, kVectors>(gemm, a, b, c, prefetcher);
}

/// The macro-kernel: kTileRows rows of A stay in L1 while the panels of B stream from L2.
template <class Arithmetic>
void run_macro_kernel(const PanelGemm& gemm) {
  Prefetcher prefetcher(gemm.prefetch);
  for (Index row = 0, rows = 0; row < gemm.rows; row += rows) {
    // Balance the last two tiles: one or two rows have too few accumulators to hide FMA latency.
    const Index remaining_rows = gemm.rows - row;
    rows = remaining_rows > kTileRows && remaining_rows < 2 * kTileRows
               ? remaining_rows / 2
               : std::min(remaining_rows, kTileRows);
    const float* panel = gemm.b;
    for (Index column = 0; column < gemm.columns;
         column += kPanelWidth, panel += gemm.b_panel_stride) {
      dispatch_micro_kernel<Arithmetic>(rows, gemm.columns - column, gemm,
                                        gemm.a + row * gemm.a_row_stride, panel,
                                        gemm.c + row * gemm.c_row_stride + column, prefetcher);
    }
  }
}

void multiply_panels_native(const PanelGemm& gemm) {
#if HWY_TARGET == HWY_AVX3
  if (gemm.precision == Precision::bfloat16) return run_macro_kernel<Bfloat16>(gemm);
#endif
  run_macro_kernel<Float32>(gemm);
}

Index get_panel_width() { return kPanelWidth; }

}  // namespace falconet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace falconet::kernels {

namespace {

HWY_EXPORT(multiply_panels_native);
HWY_EXPORT(get_panel_width);

/// Emulates a bfloat16 product as two float32 products: over the first operand of each packed word,
/// then over the second.
void emulate_bfloat16(const PanelGemm& gemm) {
  const Index width = kernels::get_panel_width();
  const Index panel_size = gemm.depth * width;
  std::vector<float> a(gemm.rows * gemm.depth);
  std::vector<float> b(ceil_div(gemm.columns, width) * panel_size);
  bool accumulate = gemm.accumulate;
  for (const auto unpack : {unpack_first_bfloat16, unpack_second_bfloat16}) {
    for (Index k = 0; k < gemm.depth; ++k) {
      for (Index i = 0; i < gemm.rows; ++i)
        a[i * gemm.depth + k] = unpack(gemm.a[i * gemm.a_row_stride + k * gemm.a_depth_stride]);
      for (Index panel = 0; panel * width < gemm.columns; ++panel) {
        const float* row = gemm.b + panel * gemm.b_panel_stride + k * width;
        std::transform(row, row + std::min(width, gemm.columns - panel * width),
                       &b[panel * panel_size + k * width], unpack);
      }
    }
    multiply_panels({gemm.rows, gemm.columns, gemm.depth, a.data(), gemm.depth, 1, b.data(),
                     panel_size, gemm.c, gemm.c_row_stride, std::exchange(accumulate, true)});
  }
}

}  // namespace

void multiply_panels(const PanelGemm& gemm) {
  if (gemm.precision == Precision::bfloat16 && !has_native_bfloat16())
    return emulate_bfloat16(gemm);
  HWY_DYNAMIC_DISPATCH(multiply_panels_native)(gemm);
}

Index get_panel_width() { return HWY_DYNAMIC_DISPATCH(get_panel_width)(); }

}  // namespace falconet::kernels
#endif
