// A bfloat16 is the upper half of a float32. The micro-kernel reads two per 32-bit word, adjacent
// along the reduction dimension, so a bfloat16 GEMM has the layout of a float32 GEMM of half the
// depth.
#pragma once

#include <cstdint>

#include "falconet/core/base/index.h"
#include "falconet/core/runtime/precision.h"

namespace falconet::kernels {

/// Added to the bits of a float32, so that truncating to the upper half rounds to nearest.
constexpr std::uint32_t kRoundingBias = 0x8000;
constexpr std::uint32_t kUpperHalfMask = 0xffff0000;

/// The number of 32-bit words that hold `count` operands.
constexpr Index count_words(Index count, Precision precision) {
  return precision == Precision::bfloat16 ? ceil_div(count, 2) : count;
}

// The packing functions round a [rows, columns] block to bfloat16 in place. With an odd count, the
// last row or column is paired with 0.

/// Packs rows 2i and 2i + 1 into row i.
void pack_bfloat16_rows(float* block, Index stride, Index rows, Index columns);
/// Packs columns 2j and 2j + 1 into column j.
void pack_bfloat16_columns(float* block, Index stride, Index rows, Index columns);

/// The first and second bfloat16 of a packed word, converted to float32.
float unpack_first_bfloat16(float word);
float unpack_second_bfloat16(float word);

}  // namespace falconet::kernels
