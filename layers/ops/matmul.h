#pragma once

#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// [..., M, K] times [..., K, N]. The leading axes broadcast.
Tensor matmul(const Tensor& a, const Tensor& b);

}  // namespace falconet
