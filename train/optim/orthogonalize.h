#pragma once

#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// For matrix = U S V^T, approximates U V^T. A few singular directions dominate a layer's gradient,
/// and this gives the others an equal update size (Muon; Jordan et al. 2024). The resulting
/// singular values are in [0.68, 1.21], except those below 1/500 of the Frobenius norm.
/// matrix: [rows, columns]. The cost is quadratic in `columns`.
Tensor orthogonalize(const Tensor& matrix);

}  // namespace falconet
