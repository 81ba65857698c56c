#include "falconet/core/kernels/max_pool.h"

#include <cmath>
#include <limits>

#include "falconet/core/kernels/simd/chunks.h"
#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {
namespace {

using PixelIndex = std::int32_t;

template <class T>
void reduce_bin_max(const T* image, Index width, Index channels, Range rows, Range columns,
                    T* maxima, PixelIndex* argmax) {
  if (rows.size() <= 0 || columns.size() <= 0) {
    std::fill_n(maxima, channels, 0);
    std::fill_n(argmax, channels, -1);
    return;
  }
  for_each_chunk(channels, [=]<Index kWidth>(Index first, ChunkWidth<kWidth>) {
    T best[kWidth];
    PixelIndex best_index[kWidth];
    std::fill_n(best, kWidth, -std::numeric_limits<T>::infinity());
    std::fill_n(best_index, kWidth, static_cast<PixelIndex>(rows.begin * width + columns.begin));
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        const auto pixel = static_cast<PixelIndex>(i * width + j);
        const T* values = image + pixel * channels + first;
#pragma omp simd
        for (Index c = 0; c < kWidth; ++c) {
          const T value = values[c];
          const T current_max = best[c];
          // Bitwise select: a conditional would compile to a masked store, which is slow.
          const PixelIndex update_mask =
              -static_cast<PixelIndex>((value > current_max) | std::isnan(value));
          best[c] = update_mask != 0 ? value : current_max;
          best_index[c] = (pixel & update_mask) | (best_index[c] & ~update_mask);
        }
      }
    }
#pragma omp simd
    for (Index c = 0; c < kWidth; ++c) {
      maxima[first + c] = best[c];
      argmax[first + c] = best_index[c];
    }
  });
}

/// Adds each gradient of one output row to its argmax pixel, if that is in `owned_pixels`.
template <class T>
void scatter_to_argmax(const T* grad_output, const PixelIndex* best_index, Index bin_count,
                       Index channels, Range owned_pixels, bool owns_all_pixels, T* sums) {
  if (owns_all_pixels) {
    for (Index bin = 0; bin < bin_count; ++bin, grad_output += channels, best_index += channels) {
      if (best_index[0] < 0) continue;
#pragma GCC unroll 4
      for (Index c = 0; c < channels; ++c) sums[best_index[c] * channels + c] += grad_output[c];
    }
    return;
  }
  // Selecting the address avoids a branch misprediction.
  std::array<T, kMaxLanes> discarded{};
  for (Index bin = 0; bin < bin_count; ++bin, grad_output += channels, best_index += channels) {
    for (Index c = 0; c < channels; ++c) {
      const bool is_owned = static_cast<size_t>(best_index[c] - owned_pixels.begin) <
                            static_cast<size_t>(owned_pixels.size());
      *(is_owned ? sums + best_index[c] * channels + c : &discarded[c % kMaxLanes]) +=
          grad_output[c];
    }
  }
}

}  // namespace

MaxPoolResult max_pool_bins(std::span<const Tensor> maps, std::span<const PoolingBins> bins,
                            Size2d size) {
  const Index channels = maps[0].size(3);
  const Tensor out = Tensor::empty({std::ssize(bins), size.y, size.x, channels}, maps[0].dtype());
  const auto argmax = std::make_shared<Storage>(out.count() * Index{sizeof(PixelIndex)});
  dispatch_dtype(out.dtype(), [&]<class T>() {
    parallel_for_ranges(
        out.size(0) * size.y, get_rows_per_task(size.x * channels), [&](Index begin, Index end) {
          for (Index row = begin; row < end; ++row) {
            const PoolingBins& image_bins = bins[row / size.y];
            const Tensor& map = maps[image_bins.map];
            const Index width = map.size(2);
            const T* image = map.data<T>() + image_bins.image * map.size(1) * width * channels;
            T* best = out.data<T>();
            vectorize<T>([&] {
              for (Index j = 0; j < size.x; ++j) {
                const Index offset = (row * size.x + j) * channels;
                reduce_bin_max(image, width, channels, image_bins.rows[row % size.y],
                               image_bins.columns[j], best + offset,
                               argmax->as<PixelIndex>() + offset);
              }
            });
          }
        });
  });
  return {out, argmax};
}

Tensor max_pool_bins_backward(const Tensor& d_out, const Storage& argmax,
                              std::span<const PoolingBins> bins, Index map, const Shape& shape) {
  // Bins overlap, so each task owns a band of rows of the feature map. That needs no atomics and
  // keeps the summation order fixed.
  const Range all_rows{0, shape[1]};
  const Index width = shape[2];
  const Index channels = shape[3];
  const Index band_height = std::max<Index>(get_rows_per_task(width * channels), 16);
  const Index band_count = all_rows.count_blocks(band_height);
  const Size2d size{d_out.size(1), d_out.size(2)};
  Tensor d_map = Tensor::empty(shape, d_out.dtype());
  dispatch_dtype(d_map.dtype(), [&]<class T>() {
    parallel_for(shape[0] * band_count, [&](Index task) {
      const Index image = task / band_count;
      const Range rows = all_rows.get_block(task % band_count, band_height);
      const Range owned_pixels{rows.begin * width, rows.end * width};
      T* sums = d_map.data<T>() + image * all_rows.size() * width * channels;
      std::fill_n(sums + owned_pixels.begin * channels, owned_pixels.size() * channels, 0);
      for (Index r = 0; r < std::ssize(bins); ++r) {
        if (bins[r].map != map || bins[r].image != image) continue;
        for (Index i = 0; i < size.y; ++i) {
          if (bins[r].rows[i].end <= rows.begin || bins[r].rows[i].begin >= rows.end) continue;
          const Index first = (r * size.y + i) * size.x * channels;
          scatter_to_argmax(d_out.data<T>() + first, argmax.as<PixelIndex>() + first, size.x,
                            channels, owned_pixels,
                            bins[r].rows[i].begin >= rows.begin && bins[r].rows[i].end <= rows.end,
                            sums);
        }
      }
    });
  });
  return d_map;
}

}  // namespace falconet::kernels
