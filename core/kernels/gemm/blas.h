#pragma once

#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

/// Batched matrix product on OpenBLAS: a [B, M, K] times b [B, K, N]. Transposed and broadcast
/// views are not copied.
Tensor batched_matmul(const Tensor& a, const Tensor& b);

}  // namespace falconet::kernels
