// Implicit GEMM: any convolution as a matrix product with the im2col matrix, whose rows are patches
// of the image. That matrix is packed block by block and never materialized.
//
//   forward           y  = im2col(x) w      [pixels, taps x inputs] [taps x inputs, outputs]
//   backward data     dx = im2col(dy) w'    w' is w with input and output channels transposed
//   backward weights  dw = im2col(x)^T dy
#pragma once

#include "falconet/core/kernels/conv/epilogue.h"

namespace falconet::kernels::implicit_gemm {

void forward(const ConvShape& shape, const float* x, const float* w, Epilogue<float> epilogue,
             float* y);
void backward_data(const ConvShape& shape, const float* dy, const float* w,
                   Epilogue<float> epilogue, float* dx);
void backward_weights(const ConvShape& shape, const float* x, const float* dy, float* dw);

}  // namespace falconet::kernels::implicit_gemm
