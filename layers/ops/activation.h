#pragma once

#include "falconet/core/tensor/tensor.h"

namespace falconet {

Tensor relu(const Tensor& x);
Tensor leaky_relu(const Tensor& x, double negative_slope = 0.1);
Tensor sigmoid(const Tensor& x);
Tensor tanh(const Tensor& x);
/// x sigmoid(x)
Tensor silu(const Tensor& x);
/// x Phi(x), where Phi is the standard normal CDF: the exact form, not the tanh approximation.
Tensor gelu(const Tensor& x);
/// log(1 + e^x)
Tensor softplus(const Tensor& x);
Tensor softmax(const Tensor& x, int axis = -1);
Tensor log_softmax(const Tensor& x, int axis = -1);

/// Zeroes each element with `probability`, and scales the others by 1 / (1 - probability).
Tensor dropout(const Tensor& x, double probability, Random& random);

}  // namespace falconet
