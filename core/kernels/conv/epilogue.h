#pragma once

#include <limits>

#include "falconet/core/kernels/conv/shape.h"

namespace falconet::kernels {

/// The elementwise ops fused into a convolution, applied while each result is still in cache:
///
///   y[i] = activation(sum * scale[channel] + bias[channel] + residual[i])
///
/// Each array may be null.
template <class T>
struct Epilogue {
  const T* scale = nullptr;
  const T* bias = nullptr;
  const T* residual = nullptr;
  Activation activation = Activation::none;

  /// The epilogue of the slice of y that starts at `channel`.
  Epilogue with_channel_offset(Index channel) const {
    const auto advance = [&](const T* array) {
      return array != nullptr ? array + channel : nullptr;
    };
    return {advance(scale), advance(bias), advance(residual), activation};
  }

  /// Writes y[offset, offset + count) from one pixel's `sums`, which may be overwritten.
  void apply(T* sums, Index count, Index offset, T* y) const {
    const auto transform = [=](T* destination, auto function) {
#pragma omp simd
      for (Index c = 0; c < count; ++c) destination[c] = function(sums[c], c);
    };
    if (const T* scales = scale) transform(sums, [=](T sum, Index c) { return sum * scales[c]; });
    if (const T* biases = bias) transform(sums, [=](T sum, Index c) { return sum + biases[c]; });
    if (const T* residuals = residual)
      transform(sums, [=](T sum, Index c) { return sum + residuals[offset + c]; });
    const T lower_bound = activation == Activation::relu ? 0 : -std::numeric_limits<T>::infinity();
    transform(y + offset, [=](T sum, Index) { return sum < lower_bound ? lower_bound : sum; });
  }
};

}  // namespace falconet::kernels
