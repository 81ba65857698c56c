#include "falconet/core/kernels/copy.h"

#include <numeric>

#include "falconet/core/kernels/elementwise.h"
#include "falconet/core/kernels/strided_iterator.h"
#include "falconet/core/kernels/transpose.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {
namespace {

/// `x` with its axes permuted into the memory order of `reference`.
Tensor permute_to_memory_order(const Tensor& reference, const Tensor& x) {
  std::vector<int> order(reference.rank());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int axis) { return reference.strides()[axis]; });
  Shape shape;
  Shape strides;
  for (const int axis : order) {
    shape.push_back(x.size(axis));
    strides.push_back(x.strides()[axis]);
  }
  return x.view(shape, strides);
}

/// A blocked transpose, for a destination that is contiguous along axis 0 and a source that is
/// contiguous along `source_axis`. A plain loop would use one element of each cache line.
void copy_transposed(float* destination, const float* source, MergedAxes layout, int source_axis) {
  constexpr Index kTileSize = 64;
  std::swap(layout.axes[1], layout.axes[source_axis]);
  const MergedAxes::Axis rows = layout.axes[0];
  const MergedAxes::Axis columns = layout.axes[1];
  const Range all_rows{0, rows.size};
  const Range all_columns{0, columns.size};
  Index matrix_count = 1;
  for (int a = 2; a < layout.count; ++a) matrix_count *= layout.axes[a].size;
  const Index column_tiles = all_columns.count_blocks(kTileSize);
  const Index grain =
      get_rows_per_task(std::min(kTileSize, rows.size) * std::min(kTileSize, columns.size));
  parallel_for_ranges(
      all_rows.count_blocks(kTileSize) * matrix_count * column_tiles, grain,
      [&](Index begin, Index end) {
        for (Index tile = begin; tile < end; ++tile) {
          const Range tile_columns = all_columns.get_block(tile % column_tiles, kTileSize);
          Index remainder = tile / column_tiles;
          Index destination_offset = tile_columns.begin * columns.stride[0];
          Index source_offset = tile_columns.begin;
          for (int a = 2; a < layout.count; remainder /= layout.axes[a++].size) {
            destination_offset += remainder % layout.axes[a].size * layout.axes[a].stride[0];
            source_offset += remainder % layout.axes[a].size * layout.axes[a].stride[1];
          }
          const Range tile_rows = all_rows.get_block(remainder, kTileSize);
          transpose(source + source_offset + tile_rows.begin * rows.stride[1], rows.stride[1],
                    tile_rows.size(), tile_columns.size(),
                    destination + destination_offset + tile_rows.begin, columns.stride[0]);
        }
      });
}

void copy_strided(const Tensor& destination, const Tensor& source) {
  const MergedAxes layout(destination.shape(), destination.strides(), source.strides());
  if (destination.dtype() == DType::float32 && layout.axes[0].stride[0] == 1 &&
      layout.axes[0].stride[1] > 1) {
    for (int a = 1; a < layout.count; ++a) {
      if (layout.axes[a].stride[1] == 1)
        return copy_transposed(destination.data<float>(), source.data<float>(), layout, a);
    }
  }
  const StridedIterator writer(destination.shape(), destination.strides());
  const StridedIterator reader(source.shape(), source.strides());
  dispatch_all_dtypes(destination.dtype(), [&]<class T>() {
    if (!writer.is_dense() && !reader.is_dense())
      return map_into<T>(destination, std::identity(), source);
    parallel_for_ranges(destination.count(), kElementsPerTask, [&](Index begin, Index end) {
      if (writer.is_dense())
        return reader.gather(source.data<T>(), {begin, end}, destination.data<T>() + begin);
      writer.scatter(source.data<T>() + begin, {begin, end}, destination.data<T>());
    });
  });
}

}  // namespace

void copy(const Tensor& destination, const Tensor& source) {
  if (destination.count() == 0) return;
  if (destination.is_contiguous()) return copy_strided(destination, source);
  copy_strided(permute_to_memory_order(destination, destination),
               permute_to_memory_order(destination, source));
}

void copy_converting(const Tensor& destination, const Tensor& source) {
  dispatch_all_dtypes(destination.dtype(), [&]<class To>() {
    dispatch_all_dtypes(source.dtype(), [&]<class From>() {
      map_into<To, From>(destination, [](From value) { return convert<To>(value); }, source);
    });
  });
}

}  // namespace falconet::kernels
