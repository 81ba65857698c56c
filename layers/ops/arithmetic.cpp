#include "falconet/layers/ops/arithmetic.h"

#include <cmath>

#include "falconet/core/kernels/simd/math.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/pointwise.h"

namespace falconet {
namespace {

namespace math = kernels::math;
using kernels::map;
using kernels::sum_to;

constexpr auto kKeepIntegers = kernels::IntegerResult::int64;

/// d max(a, b) / da
constexpr auto kMaximumDerivative = []<class T>(T a, T b) -> T {
  return a == b ? T(0.5) : a > b ? T(1) : T(0);
};
/// d min(a, b) / da
constexpr auto kMinimumDerivative = []<class T>(T a, T b) -> T { return kMaximumDerivative(b, a); };

}  // namespace

// The backward pass of a sum needs only the operands' shapes, so it saves no values.
Tensor add(const Tensor& a, const Tensor& b) {
  const Tensor y = record("add", map<kKeepIntegers>("add", std::plus(), a, b), {a, b},
                          [a_shape = a.shape(), b_shape = b.shape()](const Tensor& dy) {
                            return Gradients{sum_to(dy, a_shape), sum_to(dy, b_shape)};
                          });
  return trace_elementwise(y, "Add", {a, b});
}

Tensor subtract(const Tensor& a, const Tensor& b) {
  const Tensor y = record("subtract", map<kKeepIntegers>("subtract", std::minus(), a, b), {a, b},
                          [a_shape = a.shape(), b_shape = b.shape()](const Tensor& dy) {
                            return Gradients{sum_to(dy, a_shape), -sum_to(dy, b_shape)};
                          });
  return trace_elementwise(y, "Sub", {a, b});
}

Tensor affine(const Tensor& x, double scale, double offset) {
  // Integers need dtype promotion, and ONNX has no fused operator.
  if (x.defined() && (!is_floating_point(x.dtype()) || is_traced(x))) {
    const Tensor scaled = scale == 1 ? x : multiply(x, scalar_like(x, scale));
    return offset == 0 && scale != 1 ? scaled : add(scaled, scalar_like(scaled, offset));
  }
  const Tensor y = map("affine", [=]<class T>(T v) { return T(scale) * v + T(offset); }, x);
  return record("affine", y, {x}, [=](const Tensor& dy) { return Gradients{dy * scale}; });
}

Tensor multiply(const Tensor& a, const Tensor& b) {
  const Tensor y = binary_op<kKeepIntegers>(
      "multiply", a, b, std::multiplies(), [](auto, auto v) { return v; },
      [](auto u, auto) { return u; });
  return trace_elementwise(y, "Mul", {a, b});
}

Tensor divide(const Tensor& a, const Tensor& b) {
  const Tensor y = binary_op(
      "divide", a, b, std::divides(), [](auto, auto v) { return 1 / v; },
      [](auto u, auto v) { return -u / (v * v); });
  return trace_elementwise(y, "Div", {a, b});
}

Tensor maximum(const Tensor& a, const Tensor& b) {
  const auto function = [](auto u, auto v) { return ((u > v) | std::isnan(u)) ? u : v; };
  const Tensor y =
      binary_op<kKeepIntegers>("maximum", a, b, function, kMaximumDerivative, kMinimumDerivative);
  return trace_elementwise(y, "Max", {a, b});
}

Tensor minimum(const Tensor& a, const Tensor& b) {
  const auto function = [](auto u, auto v) { return ((u < v) | std::isnan(u)) ? u : v; };
  const Tensor y =
      binary_op<kKeepIntegers>("minimum", a, b, function, kMinimumDerivative, kMaximumDerivative);
  return trace_elementwise(y, "Min", {a, b});
}

Tensor square(const Tensor& x) {
  const Tensor y =
      unary_op("square", x, [](auto v) { return v * v; }, [](auto v) { return 2 * v; });
  return trace_elementwise(y, "Mul", {x, x});
}

Tensor sqrt(const Tensor& x) {
  const Tensor y = unary_op_from_output(
      "sqrt", x, [](auto v) { return std::sqrt(v); }, [](auto root) { return 1 / (2 * root); });
  return trace_elementwise(y, "Sqrt", {x});
}

Tensor pow(const Tensor& x, double exponent) {
  const math::Power lower_power(exponent == 0 ? 0 : exponent - 1);
  const Tensor y = unary_op("pow", x, math::Power(exponent),
                            [=]<class T>(T v) { return T(exponent) * lower_power(v); });
  return is_traced(x) ? trace_elementwise(y, "Pow", {x, scalar_like(y, exponent)}) : y;
}

Tensor exp(const Tensor& x) {
  const Tensor y =
      unary_op_from_output("exp", x, [](auto v) { return math::exp(v); }, std::identity());
  return trace_elementwise(y, "Exp", {x});
}

Tensor log(const Tensor& x) {
  const Tensor y =
      unary_op("log", x, [](auto v) { return math::log(v); }, [](auto v) { return 1 / v; });
  return trace_elementwise(y, "Log", {x});
}

Tensor abs(const Tensor& x) {
  const Tensor y =
      unary_op("abs", x, [](auto v) { return std::abs(v); }, [](auto v) { return math::sign(v); });
  return trace_elementwise(y, "Abs", {x});
}

Tensor clamp(const Tensor& x, double low, double high) {
  require(low <= high, "clamp: the lower bound {} is above the upper bound {}", low, high);
  if (x.defined() && (!is_floating_point(x.dtype()) || is_traced(x)))
    return minimum(maximum(x, low), high);
  const auto function = [=]<class T>(T v) { return math::clamp(v, T(low), T(high)); };
  return unary_op("clamp", x, function,
                  [=]<class T>(T v) { return function(v) == v ? T(1) : T(0); });
}

Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  // The kernel takes one dtype, so a floating-point condition of another dtype goes through bool.
  const DType dtype = kernels::promote_dtypes("where", std::array{&a, &b}, DType::int64);
  const Tensor mask = condition.dtype() == dtype ? condition : condition.to(DType::boolean);
  const auto function = [](auto c, auto u, auto v) { return c != 0 ? u : v; };
  Tensor y = record("where", map<kKeepIntegers>("where", function, mask, a, b), {a, b},
                    [mask, a_shape = a.shape(), b_shape = b.shape()](const Tensor& dy) {
                      const Tensor zero = scalar_like(dy, 0);
                      return Gradients{sum_to(where(mask, dy, zero), a_shape),
                                       sum_to(where(mask, zero, dy), b_shape)};
                    });
  if (!is_any_traced({mask, a, b})) return y;
  return trace_op(y, "Where", {mask.to(DType::boolean), a.to(dtype), b.to(dtype)});
}

Tensor cast(const Tensor& x, DType dtype) { return x.to(dtype); }

}  // namespace falconet
