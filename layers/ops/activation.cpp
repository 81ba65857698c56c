#include "falconet/layers/ops/activation.h"

#include <numbers>

#include "falconet/core/kernels/axis_reduction.h"
#include "falconet/core/kernels/simd/math.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/arithmetic.h"
#include "falconet/layers/ops/pointwise.h"

namespace falconet {

namespace math = kernels::math;

namespace {

/// The standard normal CDF, erfc(-x / sqrt(2)) / 2.
double compute_normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// A vectorizable version, by Abramowitz and Stegun 7.1.26. Its absolute error is about 1e-7.
float compute_normal_cdf(float x) {
  const float t = 1 / (1 + 0.3275911F / std::numbers::sqrt2_v<float> * std::abs(x));
  const float tail = t * math::exp(-x * x / 2) / 2 *
                     math::evaluate_polynomial(t, 0.254829592F, -0.284496736F, 1.421413741F,
                                               -1.453152027F, 1.061405429F);
  return x < 0 ? tail : 1 - tail;
}

}  // namespace

Tensor relu(const Tensor& x) {
  const Tensor y = kernels::map("relu", [](auto v) { return v < 0 ? 0 : v; }, x);
  const auto backward = [=](const Tensor& dy) { return Gradients{where(y, dy, y)}; };
  return trace_elementwise(record("relu", y, {x}, backward), "Relu", {x});
}

Tensor leaky_relu(const Tensor& x, double negative_slope) {
  const auto derivative = [=]<class T>(T v) { return v > 0 ? 1 : T(negative_slope); };
  const Tensor y = unary_op("leaky_relu", x, [=](auto v) { return v * derivative(v); }, derivative);
  return is_traced(x) ? trace_elementwise(y, "LeakyRelu", {x}, {{"alpha", negative_slope}}) : y;
}

Tensor sigmoid(const Tensor& x) {
  // Runtimes bound the absolute error of their Sigmoid, which would reorder low scores.
  if (is_traced(x)) return 1 / (1 + exp(-x));
  return unary_op_from_output(
      "sigmoid", x, [](auto v) { return math::sigmoid(v); }, [](auto y) { return y * (1 - y); });
}

Tensor tanh(const Tensor& x) {
  const Tensor y = unary_op_from_output(
      "tanh", x, [](auto v) { return math::tanh(v); }, [](auto t) { return 1 - t * t; });
  return trace_elementwise(y, "Tanh", {x});
}

Tensor silu(const Tensor& x) {
  if (is_traced(x)) return x * sigmoid(x);
  const auto derivative = [](auto v) {
    const auto s = math::sigmoid(v);
    return s + v * s * (1 - s);
  };
  return unary_op("silu", x, [](auto v) { return v * math::sigmoid(v); }, derivative);
}

Tensor gelu(const Tensor& x) {
  // dy/dx = Phi(x) + x phi(x), where phi is the standard normal density.
  const auto derivative = []<class T>(T v) {
    constexpr auto kDensityAtZero = T(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
    return compute_normal_cdf(v) + v * kDensityAtZero * math::exp(-v * v / 2);
  };
  Tensor y = unary_op("gelu", x, [](auto v) { return v * compute_normal_cdf(v); }, derivative);
  if (!is_traced(x)) return y;
  return trace_as(y, x * (trace_elementwise(y, "Erf", {x / std::numbers::sqrt2}) + 1) / 2);
}

Tensor softplus(const Tensor& x) {
  if (is_traced(x)) return relu(x) + log(1 + exp(-abs(x)));
  return unary_op(
      "softplus", x, [](auto v) { return math::softplus(v); },
      [](auto v) { return math::sigmoid(v); });
}

Tensor log_softmax(const Tensor& x, int axis) {
  const ProfileScope profile_scope("log_softmax");
  const Tensor y = kernels::log_softmax(x.detach().contiguous(), axis);
  const Tensor result = record("log_softmax", y, {x}, [=](const Tensor& dy) {
    return Gradients{kernels::log_softmax_backward(dy.contiguous(), y, axis)};
  });
  return trace_op(result, "LogSoftmax", {x}, {{"axis", Index{x.shape().resolve(axis)}}});
}

Tensor softmax(const Tensor& x, int axis) {
  const ProfileScope profile_scope("softmax");
  const Tensor y = kernels::softmax(x.detach().contiguous(), axis);
  const Tensor result = record("softmax", y, {x}, [=](const Tensor& dy) {
    return Gradients{kernels::softmax_backward(dy.contiguous(), y, axis)};
  });
  return trace_op(result, "Softmax", {x}, {{"axis", Index{x.shape().resolve(axis)}}});
}

Tensor dropout(const Tensor& x, double probability, Random& random) {
  require(probability >= 0 && probability < 1, "dropout: probability {} is not in [0, 1)",
          probability);
  const Tensor noise = Tensor::uniform(x.shape(), 0, 1, random).to(x.dtype());
  const auto apply_mask = [noise, keep_probability = 1 - probability](const Tensor& values) {
    const auto function = [keep_probability, scale = 1 / keep_probability]<class T>(T v, T u) {
      return v * (u < T(keep_probability) ? T(scale) : 0);
    };
    return kernels::map("dropout", function, values, noise);
  };
  return record("dropout", apply_mask(x), {x},
                [=](const Tensor& dy) { return Gradients{apply_mask(dy)}; });
}

}  // namespace falconet
