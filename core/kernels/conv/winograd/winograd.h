// 3 x 3 convolution by Winograd F(4x4, 3x3). A 4 x 4 output tile takes 36 multiplications per
// channel pair instead of 144. Summed over input channels, they become 36 GEMMs, one per point p of
// the transformed tile:
//
//   forward           M[p]  = V[p] U[p]        V: [tiles, inputs], U: [inputs, outputs]
//   backward weights  dU[p] = V[p]^T dM[p]
//
// The backward-data pass is a forward pass with the filter flipped and its channels transposed.
#pragma once

#include "falconet/core/kernels/conv/epilogue.h"

namespace falconet::kernels::winograd {

/// True if these kernels can compute `shape`, and need less arithmetic than direct convolution.
bool is_supported(const ConvShape& shape);

void forward(const ConvShape& shape, const float* x, const float* w, Epilogue<float> epilogue,
             float* y);
void backward_data(const ConvShape& shape, const float* dy, const float* w,
                   Epilogue<float> epilogue, float* dx);
void backward_weights(const ConvShape& shape, const float* x, const float* dy, float* dw);

}  // namespace falconet::kernels::winograd
