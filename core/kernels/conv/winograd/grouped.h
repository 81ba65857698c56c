// Winograd F(4x4, 3x3) for narrow groups, such as ResNeXt's. The product at each of a tile's 36
// points is a 1 x 1 grouped convolution, too little arithmetic to hide memory latency. The
// transforms and the product are therefore fused over a few tiles and channels, which stay in L1
// and L2.
#pragma once

#include "falconet/core/kernels/conv/epilogue.h"

namespace falconet::kernels::winograd::narrow_groups {

bool is_supported(const ConvShape& shape);

void forward(const ConvShape& shape, const float* x, const float* w, Epilogue<float> epilogue,
             float* y);
void backward_data(const ConvShape& shape, const float* dy, const float* w,
                   Epilogue<float> epilogue, float* dx);
void backward_weights(const ConvShape& shape, const float* x, const float* dy, float* dw);

}  // namespace falconet::kernels::winograd::narrow_groups
