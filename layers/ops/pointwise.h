// Builds an elementwise op from its formula and its derivative.
#pragma once

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/elementwise.h"
#include "falconet/core/kernels/reduce.h"

namespace falconet {

/// The backward function dx = dy derivative(saved).
template <class Derivative>
Backward make_pointwise_backward(std::string_view name, const Tensor& saved,
                                 Derivative derivative) {
  return [name = std::string(name), saved = saved.detach(), derivative](const Tensor& dy) {
    const auto chain_rule = [=]<class T>(T d, T v) -> T { return d * derivative(v); };
    return Gradients{kernels::map(name, chain_rule, dy, saved)};
  };
}

/// y = function(x), where dy/dx = derivative(x).
template <class Function, class Derivative>
Tensor unary_op(std::string_view name, const Tensor& x, Function function, Derivative derivative) {
  return record(name, kernels::map(name, function, x), {x},
                make_pointwise_backward(name, x, derivative));
}

/// y = function(x), where dy/dx = derivative(y).
template <class Function, class Derivative>
Tensor unary_op_from_output(std::string_view name, const Tensor& x, Function function,
                            Derivative derivative) {
  const Tensor y = kernels::map(name, function, x);
  return record(name, y, {x}, make_pointwise_backward(name, y, derivative));
}

/// y = function(a, b) with broadcasting, where dy/da = derivative_a(a, b) and dy/db =
/// derivative_b(a, b). The gradient of a broadcast element is the sum over its uses.
template <kernels::IntegerResult kIntegerResult = kernels::IntegerResult::float32, class Function,
          class DerivativeA, class DerivativeB>
Tensor binary_op(std::string_view name, const Tensor& a, const Tensor& b, Function function,
                 DerivativeA derivative_a, DerivativeB derivative_b) {
  const Tensor y = kernels::map<kIntegerResult>(name, function, a, b);
  return record(name, y, {a, b}, [=](const Tensor& dy) {
    const auto compute_gradient = [&](const Tensor& input, auto derivative) {
      if (!input.requires_grad()) return Tensor();
      const auto chain_rule = [=]<class T>(T d, T u, T v) -> T { return d * derivative(u, v); };
      return kernels::sum_to(kernels::map(name, chain_rule, dy, a, b), input.shape());
    };
    return Gradients{compute_gradient(a, derivative_a), compute_gradient(b, derivative_b)};
  });
}

}  // namespace falconet
