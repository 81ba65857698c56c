#pragma once

#include "falconet/core/base/index.h"

namespace falconet::kernels {

/// destination[j, i] = source[i, j] for a [rows, columns] block. The strides are row strides.
void transpose(const float* source, Index source_stride, Index rows, Index columns,
               float* destination, Index destination_stride);

}  // namespace falconet::kernels
