// Each vector holds complete groups. With broadcast(x, j) = input j of each group, in all of that
// group's lanes:
//
//   y          = sum over taps and j of broadcast(x[tap], j) w[tap][j]
//   dw[tap][j] = sum over pixels of broadcast(x[tap], j) dy
#include "falconet/core/kernels/conv/grouped_micro_kernel.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "falconet/core/kernels/conv/grouped_micro_kernel.cpp"
#include <hwy/foreach_target.h>

#include "falconet/core/kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace falconet::kernels::grouped::HWY_NAMESPACE {

using namespace kernels::HWY_NAMESPACE;

/// Sets lane l to x[first lane of l's group + j], with the cheapest instruction for kGroupSize.
template <int kGroupSize, int j>
HWY_INLINE Vector broadcast_in_group(const float* x) {
  if constexpr (kGroupSize == kLanes) {
    return hn::Set(kTag, x[j]);
  } else if constexpr (kGroupSize == 1) {
    return hn::LoadU(kTag, x);
  } else if constexpr (kGroupSize == 4) {
    return hn::Broadcast<j>(hn::LoadU(kTag, x));
  } else {
    const hn::RebindToSigned<decltype(kTag)> index_tag;
    const auto lane_indices =
        hn::And(hn::Iota(index_tag, 0), hn::Set(index_tag, -kGroupSize)) + hn::Set(index_tag, j);
    return hn::TableLookupLanes(hn::LoadU(kTag, x), hn::IndicesFromVec(kTag, lane_indices));
  }
}

/// Eight windows are computed together: independent accumulators that share each weight load.
constexpr int kAccumulatorCount = MatrixBatch::kRows;

template <int kGroupSize, int j = 0>
HWY_INLINE void accumulate_tap(const float* const* pixels, Index c, const float* w, Index w_stride,
                               Vector* sums) {
  const Vector weight = hn::LoadU(kTag, w + j * w_stride);
#pragma GCC unroll 8
  for (int i = 0; i < kAccumulatorCount; ++i)
    sums[i] = hn::MulAdd(broadcast_in_group<kGroupSize, j>(pixels[i] + c), weight, sums[i]);
  if constexpr (j + 1 < kGroupSize) accumulate_tap<kGroupSize, j + 1>(pixels, c, w, w_stride, sums);
}

/// The inner loop is over channels, so that each pixel is read and written sequentially.
template <int kGroupSize = 1>
void convolve(const IndirectionBuffer& indirection, const float* weights, Epilogue<float> epilogue,
              float* target) {
  if constexpr (kGroupSize < kLanes) {
    if (indirection.group_size > kGroupSize)
      return convolve<2 * kGroupSize>(indirection, weights, epilogue, target);
  }
  const Index tap_count = indirection.tap_count;
  const Index channels = indirection.channels;
  for (Index first = 0; first < indirection.window_count; first += kAccumulatorCount) {
    const float* const* pixels = indirection.sources.data() + first;
    const Index count = indirection.window_count - first;
    const float* w = weights;
    for (Index block_start = 0; block_start < channels; block_start += kLanes) {
      // The last vector may overlap the previous one.
      const Index c = std::min(block_start, channels - kLanes);
      Vector sums[kAccumulatorCount];
#pragma GCC unroll 8
      for (int i = 0; i < kAccumulatorCount; ++i) {
        sums[i] = hn::Zero(kTag);
        // The last tap reads pixels that no earlier window has brought into cache.
        if (tap_count > 0)
          prefetch_at_offset(pixels[(tap_count - 1) * IndirectionBuffer::kWindowCount + i] + c,
                             IndirectionBuffer::kWindowCount * channels);
        prefetch_at_offset(target + indirection.target_offsets[first + i] + c,
                           IndirectionBuffer::kWindowCount * channels);
      }
      for (Index tap = 0; tap < tap_count; ++tap, w += kGroupSize * kLanes) {
        accumulate_tap<kGroupSize>(pixels + tap * IndirectionBuffer::kWindowCount, c, w, kLanes,
                                   sums);
      }
#pragma GCC unroll 8
      for (int i = 0; i < kAccumulatorCount; ++i) {
        const Index offset = indirection.target_offsets[first + i] + c;
        if (i < count)
          hn::StoreU(apply_epilogue(epilogue, sums[i], offset, c), kTag, target + offset);
      }
    }
  }
}

template <int kGroupSize, int j = 0>
HWY_INLINE void accumulate_pixel(const float* x, Vector dy, Vector* sums) {
  sums[j] = hn::MulAdd(broadcast_in_group<kGroupSize, j>(x), dy, sums[j]);
  if constexpr (j + 1 < kGroupSize) accumulate_pixel<kGroupSize, j + 1>(x, dy, sums);
}

template <int kGroupSize = 1>
void accumulate_gradients(const IndirectionBuffer& indirection, const float* dy, float* dw) {
  if constexpr (kGroupSize < kLanes) {
    if (indirection.group_size > kGroupSize)
      return accumulate_gradients<2 * kGroupSize>(indirection, dy, dw);
  }
  // Narrow groups get several sets of accumulators, to hide FMA latency.
  constexpr int kAccumulatorSets = std::max(kAccumulatorCount / kGroupSize, 1);
  const Index tap_count = indirection.tap_count;
  Vector gradients[IndirectionBuffer::kWindowCount];
  for (Index block_start = 0; block_start < indirection.channels; block_start += kLanes) {
    const Index c = std::min(block_start, indirection.channels - kLanes);
    for (Index i = 0; i < IndirectionBuffer::kWindowCount; ++i) {
      prefetch_at_offset(dy + indirection.target_offsets[i] + c,
                         IndirectionBuffer::kWindowCount * indirection.channels);
      if (tap_count > 0)
        prefetch_at_offset(
            indirection.sources[(tap_count - 1) * IndirectionBuffer::kWindowCount + i] + c,
            IndirectionBuffer::kWindowCount * indirection.channels);
      gradients[i] = i < indirection.window_count
                         ? hn::LoadU(kTag, dy + indirection.target_offsets[i] + c)
                         : hn::Zero(kTag);
    }
    const float* const* pixels = indirection.sources.data();
    for (Index tap = 0; tap < tap_count;
         ++tap, pixels += IndirectionBuffer::kWindowCount, dw += kGroupSize * kLanes) {
      Vector sums[kAccumulatorSets * kGroupSize];
      for (Vector& sum : sums) sum = hn::Zero(kTag);
      for (Index i = 0; i < IndirectionBuffer::kWindowCount; i += kAccumulatorSets) {
#pragma GCC unroll 8
        for (int k = 0; k < kAccumulatorSets; ++k)
          accumulate_pixel<kGroupSize>(pixels[i + k] + c, gradients[i + k], sums + k * kGroupSize);
      }
#pragma GCC unroll 16
      for (int j = 0; j < kGroupSize; ++j) {
        Vector total = hn::LoadU(kTag, dw + j * kLanes);
        for (int k = 0; k < kAccumulatorSets; ++k) total = total + sums[k * kGroupSize + j];
        hn::StoreU(total, kTag, dw + j * kLanes);
      }
    }
  }
}

template <int kGroupSize = 1>
void convolve_rows(const MatrixBatch& batch, float* rows, const float* w, Index w_stride) {
  if constexpr (kGroupSize < kLanes) {
    if (batch.group_size > kGroupSize)
      return convolve_rows<2 * kGroupSize>(batch, rows, w, w_stride);
  }
  const Index channels = batch.channels;
  for (Index i = 0; i < batch.count; ++i, rows += batch.stride, w += w_stride) {
    const float* pixels[kAccumulatorCount];
    for (int r = 0; r < kAccumulatorCount; ++r) pixels[r] = rows + r * channels;
    for (Index c = 0; c < channels; c += kLanes) {
      Vector sums[kAccumulatorCount];
      for (Vector& sum : sums) sum = hn::Zero(kTag);
      accumulate_tap<kGroupSize>(pixels, c, w + c, channels, sums);
#pragma GCC unroll 8
      for (int r = 0; r < kAccumulatorCount; ++r)
        hn::StoreU(sums[r], kTag, rows + r * channels + c);
    }
  }
}

template <int kGroupSize = 1>
void accumulate_row_gradients(const MatrixBatch& batch, const float* x, const float* dy, float* dw,
                              Index dw_stride) {
  if constexpr (kGroupSize < kLanes) {
    if (batch.group_size > kGroupSize)
      return accumulate_row_gradients<2 * kGroupSize>(batch, x, dy, dw, dw_stride);
  }
  const Index channels = batch.channels;
  for (Index i = 0; i < batch.count; ++i, x += batch.stride, dy += batch.stride, dw += dw_stride) {
    for (Index c = 0; c < channels; c += kLanes) {
      Vector sums[kGroupSize];
#pragma GCC unroll 16
      for (int j = 0; j < kGroupSize; ++j) sums[j] = hn::LoadU(kTag, dw + j * channels + c);
#pragma GCC unroll 8
      for (int r = 0; r < kAccumulatorCount; ++r) {
        accumulate_pixel<kGroupSize>(x + r * channels + c, hn::LoadU(kTag, dy + r * channels + c),
                                     sums);
      }
#pragma GCC unroll 16
      for (int j = 0; j < kGroupSize; ++j) hn::StoreU(sums[j], kTag, dw + j * channels + c);
    }
  }
}

void convolve_pointwise(const MatrixBatch& batch, float* rows, const float* w, Index w_stride) {
  convolve_rows(batch, rows, w, w_stride);
}
void accumulate_pointwise_gradients(const MatrixBatch& batch, const float* x, const float* dy,
                                    float* dw, Index dw_stride) {
  accumulate_row_gradients(batch, x, dy, dw, dw_stride);
}
void convolve_windows(const IndirectionBuffer& indirection, const float* w,
                      Epilogue<float> epilogue, float* target) {
  convolve(indirection, w, epilogue, target);
}
void accumulate_window_gradients(const IndirectionBuffer& indirection, const float* dy, float* dw) {
  accumulate_gradients(indirection, dy, dw);
}
Index get_lane_count() { return kLanes; }

}  // namespace falconet::kernels::grouped::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace falconet::kernels::grouped {

HWY_EXPORT(convolve_windows);
HWY_EXPORT(accumulate_window_gradients);
HWY_EXPORT(convolve_pointwise);
HWY_EXPORT(accumulate_pointwise_gradients);
HWY_EXPORT(get_lane_count);

Index get_lane_count() { return HWY_DYNAMIC_DISPATCH(get_lane_count)(); }

void convolve_windows(const IndirectionBuffer& indirection, const float* w,
                      Epilogue<float> epilogue, float* target) {
  HWY_DYNAMIC_DISPATCH(convolve_windows)(indirection, w, epilogue, target);
}

void accumulate_window_gradients(const IndirectionBuffer& indirection, const float* dy, float* dw) {
  HWY_DYNAMIC_DISPATCH(accumulate_window_gradients)(indirection, dy, dw);
}

void convolve_pointwise(const MatrixBatch& batch, float* rows, const float* w, Index w_stride) {
  HWY_DYNAMIC_DISPATCH(convolve_pointwise)(batch, rows, w, w_stride);
}

void accumulate_pointwise_gradients(const MatrixBatch& batch, const float* x, const float* dy,
                                    float* dw, Index dw_stride) {
  HWY_DYNAMIC_DISPATCH(accumulate_pointwise_gradients)(batch, x, dy, dw, dw_stride);
}

}  // namespace falconet::kernels::grouped
#endif
