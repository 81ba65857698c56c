// Fits the line y = 3 x - 1 by gradient descent.
#include <falconet/falconet.h>

using namespace falconet;

int main() {
  const Tensor x = Tensor::of({4}, {-1, 0, 1, 2});
  const Tensor y = 3 * x - 1;
  Tensor weight = Tensor::zeros({}).with_grad();
  Tensor bias = Tensor::zeros({}).with_grad();
  for (int step = 0; step < 100; ++step) {
    const Tensor loss = mean(square(weight * x + bias - y));
    loss.backward();
    const NoGrad no_grad;  // Keeps the update out of the autograd graph.
    weight = (weight - 0.2 * weight.grad()).with_grad();
    bias = (bias - 0.2 * bias.grad()).with_grad();
  }
  fmt::print("y = {:.4f} x {:+.4f}\n", weight.item(), bias.item());
  return std::abs(weight.item() - 3) + std::abs(bias.item() + 1) < 1e-3 ? 0 : 1;
}
