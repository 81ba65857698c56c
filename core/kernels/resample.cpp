#include "falconet/core/kernels/resample.h"

#include <cstring>

#include "falconet/core/kernels/simd/chunks.h"
#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {
namespace {

/// sums[c] = the sum of weight * map[offset + c] over `terms`, for c in [0, kWidth).
template <Index kWidth, class T>
void compute_weighted_sum(std::span<const std::pair<Index, T>> terms, const T* map, T* sums) {
  // Explicit vector types keep the accumulators in registers.
  constexpr Index kLanes = std::min<Index>(kWidth, 8);
  using Vector [[gnu::vector_size(kLanes * sizeof(T))]] = T;
  Vector accumulators[kWidth / kLanes] = {};
  for (const auto& [offset, weight] : terms) {
#pragma GCC unroll 8
    for (Index k = 0; k < kWidth / kLanes; ++k) {
      Vector values;
      std::memcpy(&values, map + offset + k * kLanes, sizeof values);
      accumulators[k] += weight * values;
    }
  }
#pragma GCC unroll 8
  for (Index k = 0; k < kWidth / kLanes; ++k) {
    const Vector accumulator = accumulators[k];
    std::memcpy(sums + k * kLanes, &accumulator, sizeof accumulator);
  }
}

/// Computes output row `i` of `footprint`. Each pixel accumulates in registers and is stored once.
template <class T>
void resample_row(const Footprint& footprint, Index i, const T* map, Index width, Index channels,
                  T* out) {
  const auto rows = footprint.rows[i];
  std::vector<std::pair<Index, T>> terms;
  for (Index j = 0; j < footprint.columns.size(); ++j, out += channels) {
    const auto columns = footprint.columns[j];
    if (terms.size() < rows.size() * columns.size()) terms.resize(2 * rows.size() * columns.size());
    std::pair<Index, T>* end = terms.data();
    for (const auto& row : rows) {
      for (const auto& column : columns)
        *end++ = {(row.index * width + column.index) * channels,
                  static_cast<T>(row.weight * column.weight)};
    }
    for_each_chunk(channels, [&]<Index kWidth>(Index first, ChunkWidth<kWidth>) {
      compute_weighted_sum<kWidth, T>({terms.data(), end}, map + first, out + first);
    });
  }
}

/// The adjoint of resample_row(), restricted to `map_rows`.
template <class T>
void resample_row_backward(const Footprint& footprint, Index i, const T* d_out, Range map_rows,
                           Index width, Index channels, T* d_map) {
  for (const auto& row : footprint.rows[i]) {
    if (!map_rows.contains(row.index)) continue;
    for (Index j = 0; j < footprint.columns.size(); ++j) {
      for (const auto& column : footprint.columns[j]) {
        T* sums = d_map + (row.index * width + column.index) * channels;
        const T* grad_output = d_out + j * channels;
        const auto weight = static_cast<T>(row.weight * column.weight);
#pragma omp simd
        for (Index c = 0; c < channels; ++c) sums[c] += weight * grad_output[c];
      }
    }
  }
}

/// The transposed weight matrix: for each of `input_size` inputs, the outputs that read it.
AxisWeights transpose_weights(const AxisWeights& weights, Index input_size) {
  std::vector<std::vector<AxisWeights::Term>> consumers(input_size);
  for (Index output = 0; output < weights.size(); ++output) {
    for (const auto& [input, weight] : weights[output])
      consumers[input].push_back({output, weight});
  }
  AxisWeights result;
  for (const auto& terms : consumers) {
    for (const auto& [output, weight] : terms) result.add(output, weight);
    result.finish_output();
  }
  return result;
}

}  // namespace

void AxisWeights::add(Index index, double weight) {
  if (weight == 0) return;
  for (size_t i = terms_.size(); i > starts_.back(); --i) {
    if (terms_[i - 1].index == index) {
      terms_[i - 1].weight += weight;
      return;
    }
  }
  terms_.push_back({index, weight});
}

void AxisWeights::add_interpolated(double position, Index size, double weight) {
  position = std::clamp(position, 0.0, static_cast<double>(size - 1));
  const auto lower_index = static_cast<Index>(position);
  const double fraction = position - static_cast<double>(lower_index);
  add(lower_index, weight * (1 - fraction));
  add(lower_index + 1, weight * fraction);
}

Tensor resample(std::span<const Tensor> maps, std::span<const Footprint> footprints, Size2d size) {
  const Index channels = maps[0].size(3);
  const Index row_size = size.x * channels;
  Tensor out = Tensor::empty({std::ssize(footprints), size.y, size.x, channels}, maps[0].dtype());
  dispatch_dtype(out.dtype(), [&]<class T>() {
    parallel_for_ranges(
        out.size(0) * size.y, get_rows_per_task(row_size), [&](Index begin, Index end) {
          for (Index row = begin; row < end; ++row) {
            const Footprint& footprint = footprints[row / size.y];
            const Shape& shape = maps[footprint.map].shape();
            const Index height = shape[1];
            const Index width = shape[2];
            const T* map =
                maps[footprint.map].data<T>() + footprint.image * height * width * channels;
            T* sums = out.data<T>() + row * row_size;
            vectorize<T>(
                [&] { resample_row(footprint, row % size.y, map, width, channels, sums); });
          }
        });
  });
  return out;
}

Tensor resample_backward(const Tensor& d_out, std::span<const Footprint> footprints, Index map,
                         const Shape& shape) {
  if (!std::ranges::contains(footprints, map, &Footprint::map)) return {};
  std::vector<std::vector<Index>> consumers(shape[0]);
  for (Index r = 0; r < std::ssize(footprints); ++r) {
    if (footprints[r].map == map) consumers[footprints[r].image].push_back(r);
  }
  if (std::ranges::all_of(consumers, [](const auto& indices) { return indices.size() == 1; })) {
    // With one footprint per image, as in pooling and upsampling, the backward pass is also a
    // resampling.
    std::vector<Footprint> transposed_footprints;
    for (const std::vector<Index>& indices : consumers) {
      const Footprint& footprint = footprints[indices[0]];
      transposed_footprints.push_back({0, indices[0], transpose_weights(footprint.rows, shape[1]),
                                       transpose_weights(footprint.columns, shape[2])});
    }
    return resample({&d_out, 1}, transposed_footprints, {shape[1], shape[2]});
  }
  // Footprints overlap, so each task owns a band of rows of the feature map. That needs no atomics
  // and keeps the summation order fixed.
  const Range all_rows{0, shape[1]};
  const Index width = shape[2];
  const Index channels = shape[3];
  const Index band_height = get_rows_per_task(width * channels);
  const Index band_count = all_rows.count_blocks(band_height);
  const Index out_rows = d_out.size(1);
  const Index out_row_size = d_out.size(2) * channels;
  Tensor d_map = Tensor::empty(shape, d_out.dtype());
  dispatch_dtype(d_map.dtype(), [&]<class T>() {
    parallel_for(shape[0] * band_count, [&](Index task) {
      const Range rows = all_rows.get_block(task % band_count, band_height);
      T* sums = d_map.data<T>() + task / band_count * all_rows.size() * width * channels;
      const T* grad_output = d_out.data<T>();
      std::fill_n(sums + rows.begin * width * channels, rows.size() * width * channels, 0);
      vectorize<T>([&] {
        for (const Index r : consumers[task / band_count]) {
          for (Index i = 0; i < out_rows; ++i) {
            resample_row_backward(footprints[r], i, grad_output + (r * out_rows + i) * out_row_size,
                                  rows, width, channels, sums);
          }
        }
      });
    });
  });
  return d_map;
}

}  // namespace falconet::kernels
