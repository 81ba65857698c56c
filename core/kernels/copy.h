// Copies between tensors of any layout and dtype.
#pragma once

#include <limits>

#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

/// destination = source, for any two layouts of one shape and dtype.
void copy(const Tensor& destination, const Tensor& source);

/// destination = convert(source), broadcasting `source`.
void copy_converting(const Tensor& destination, const Tensor& source);

/// static_cast, except that NaN and values outside the range of int64 convert to its minimum
/// instead of being undefined behavior.
template <class To, class From>
constexpr To convert(From value) {
  if constexpr (std::is_same_v<To, Index> && std::is_floating_point_v<From>) {
    if (!(value > -0x1p63 && value < 0x1p63)) return std::numeric_limits<Index>::min();
  }
  return static_cast<To>(value);
}

}  // namespace falconet::kernels
