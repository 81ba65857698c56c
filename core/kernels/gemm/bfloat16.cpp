#include "falconet/core/kernels/gemm/bfloat16.h"

#include <bit>

#include "falconet/core/kernels/simd/vectorize.h"

namespace falconet::kernels {
namespace {

std::uint32_t to_bits(float value) { return std::bit_cast<std::uint32_t>(value); }

float pack_pair(float first, float second) {
  return std::bit_cast<float>((to_bits(first) + kRoundingBias) >> 16 |
                              ((to_bits(second) + kRoundingBias) & kUpperHalfMask));
}

}  // namespace

void pack_bfloat16_rows(float* block, Index stride, Index rows, Index columns) {
  vectorize([=] {
    for (Index i = 0; i < rows / 2; ++i) {
      const float* first = block + 2 * i * stride;
      float* words = block + i * stride;
#pragma omp simd
      for (Index j = 0; j < columns; ++j) words[j] = pack_pair(first[j], first[stride + j]);
    }
    if (rows % 2 == 0) return;
#pragma omp simd
    for (Index j = 0; j < columns; ++j)
      block[rows / 2 * stride + j] = pack_pair(block[(rows - 1) * stride + j], 0);
  });
}

void pack_bfloat16_columns(float* block, Index stride, Index rows, Index columns) {
  vectorize([=] {
    for (float* row = block; row < block + rows * stride; row += stride) {
      const Index pair_count = columns / 2;
#pragma omp simd
      for (Index j = 0; j < pair_count; ++j) row[j] = pack_pair(row[2 * j], row[2 * j + 1]);
      if (columns % 2 != 0) row[pair_count] = pack_pair(row[columns - 1], 0);
    }
  });
}

float unpack_first_bfloat16(float word) { return std::bit_cast<float>(to_bits(word) << 16); }
float unpack_second_bfloat16(float word) {
  return std::bit_cast<float>(to_bits(word) & kUpperHalfMask);
}

}  // namespace falconet::kernels
