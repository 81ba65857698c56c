#include "falconet/core/kernels/transpose.h"

#include <algorithm>
#include <cstring>

#include "falconet/core/kernels/simd/vectorize.h"

namespace falconet::kernels {
namespace {

// Every CPU has 4-float vectors, and this kernel is memory-bound, so wider ones would not help.
using Float4 = float __attribute__((vector_size(16)));

constexpr Index kTileSize = 16;

void transpose_4x4(const float* source, Index source_stride, float* destination,
                   Index destination_stride) {
  Float4 rows[4];
  for (Index i = 0; i < 4; ++i) std::memcpy(&rows[i], source + i * source_stride, sizeof(Float4));
  // Interleaving the first half with the second, twice, is a transpose.
  for (int round = 0; round < 2; ++round) {
    const Float4 a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    rows[0] = __builtin_shufflevector(a, c, 0, 4, 1, 5);
    rows[1] = __builtin_shufflevector(a, c, 2, 6, 3, 7);
    rows[2] = __builtin_shufflevector(b, d, 0, 4, 1, 5);
    rows[3] = __builtin_shufflevector(b, d, 2, 6, 3, 7);
  }
  for (Index i = 0; i < 4; ++i)
    std::memcpy(destination + i * destination_stride, &rows[i], sizeof(Float4));
}

/// `rows` and `columns` must be multiples of 4. Rows a power of two apart share a cache set, so the
/// tile goes through a local buffer, and each source and destination cache line is accessed once.
void transpose_tile(const float* source, Index source_stride, Index rows, Index columns,
                    float* destination, Index destination_stride) {
  alignas(64) float tile[kTileSize * kTileSize];
  for (Index i = 0; i < rows; i += 4) {
    for (Index j = 0; j < columns; j += 4)
      transpose_4x4(source + i * source_stride + j, source_stride, tile + j * kTileSize + i,
                    kTileSize);
  }
  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; i < rows; i += 4)
      std::memcpy(destination + j * destination_stride + i, tile + j * kTileSize + i,
                  sizeof(Float4));
  }
}

}  // namespace

void transpose(const float* source, Index source_stride, Index rows, Index columns,
               float* destination, Index destination_stride) {
  const Index vectorized_rows = rows / 4 * 4;
  const Index vectorized_columns = columns / 4 * 4;
  vectorize([=] {
    for (Index i = 0; i < vectorized_rows; i += kTileSize) {
      for (Index j = 0; j < vectorized_columns; j += kTileSize) {
        const auto tile = [&](Index tile_rows, Index tile_columns) {
          transpose_tile(source + i * source_stride + j, source_stride, tile_rows, tile_columns,
                         destination + j * destination_stride + i, destination_stride);
        };
        // Constant sizes let the compiler unroll the loops.
        if (i + kTileSize <= rows && j + kTileSize <= columns) {
          tile(kTileSize, kTileSize);
        } else {
          tile(std::min(kTileSize, vectorized_rows - i),
               std::min(kTileSize, vectorized_columns - j));
        }
      }
    }
  });
  for (Index i = vectorized_columns < columns ? 0 : vectorized_rows; i < rows; ++i) {
    for (Index j = i < vectorized_rows ? vectorized_columns : 0; j < columns; ++j) {
      destination[j * destination_stride + i] = source[i * source_stride + j];
    }
  }
}

}  // namespace falconet::kernels
