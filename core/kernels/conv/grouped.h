// Direct convolution for groups no wider than a vector: depthwise, and ResNeXt's 4 or 8 channels
// per group. One GEMM per group would leave most lanes idle, so each vector spans several groups.
#pragma once

#include "falconet/core/kernels/conv/epilogue.h"

namespace falconet::kernels::grouped {

/// True if each group has equally many input and output channels, that count divides the vector
/// width, and the channels fill at least one vector.
bool is_supported(const ConvShape& shape);

/// The backward-data pass transposes each group's weight matrix. Returns the index in the filter of
/// the weight that then connects channel `input` of a group to the absolute channel `output`.
inline Index get_transposed_weight_index(const ConvShape& shape, Index tap, Index input,
                                         Index output) {
  const Index index_in_group = output & (shape.group_in_channels() - 1);
  return (tap * shape.group_in_channels() + index_in_group) * shape.out_channels + output -
         index_in_group + input;
}

void forward(const ConvShape& shape, const float* x, const float* w, Epilogue<float> epilogue,
             float* y);
void backward_data(const ConvShape& shape, const float* dy, const float* w,
                   Epilogue<float> epilogue, float* dx);
void backward_weights(const ConvShape& shape, const float* x, const float* dy, float* dw);

}  // namespace falconet::kernels::grouped
