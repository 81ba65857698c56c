#pragma once

#include <mdspan>

#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// The elements of a contiguous tensor as a std::mdspan, indexed as accessor[row, column]. The
/// tensor must outlive the accessor.
template <class T, size_t Rank>
std::mdspan<T, std::dextents<Index, Rank>> make_accessor(const Tensor& tensor) {
  require(tensor.rank() == Rank && tensor.is_contiguous(),
          "make_accessor: expected a contiguous tensor of rank {}, but got shape {} and strides {}",
          Rank, tensor.shape(), tensor.strides());
  const std::span<const Index, Rank> sizes(tensor.shape().begin(), Rank);
  return {tensor.data<std::remove_const_t<T>>(), std::dextents<Index, Rank>(sizes)};
}

}  // namespace falconet
