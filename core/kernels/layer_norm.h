// Normalization of each row of a contiguous [..., C] tensor to zero mean and unit variance.
#pragma once

#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

struct NormalizedRows {
  Tensor z;            ///< (x - mean) inverse_std, in the shape of x.
  Tensor inverse_std;  ///< [rows]: 1 / sqrt(variance + epsilon).
};

NormalizedRows normalize_rows(const Tensor& x, double epsilon);

/// dx = inverse_std (dz - mean(dz) - z mean(dz z)), with the means over each row.
Tensor normalize_rows_backward(const Tensor& dz, const NormalizedRows& forward);

}  // namespace falconet::kernels
