// Elementwise arithmetic, with NumPy's broadcasting. A bool or int64 operand is promoted to the
// dtype of a floating-point one. Without one, sums, products, maximum, minimum and where return
// int64, and the other ops return float32.
#pragma once

#include "falconet/layers/ops/comparison.h"
#include "falconet/layers/ops/creation.h"

namespace falconet {

Tensor add(const Tensor& a, const Tensor& b);
Tensor subtract(const Tensor& a, const Tensor& b);
Tensor multiply(const Tensor& a, const Tensor& b);
Tensor divide(const Tensor& a, const Tensor& b);
/// At a tie, each operand gets half of the gradient.
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);

/// scale x + offset
Tensor affine(const Tensor& x, double scale, double offset);
Tensor square(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor pow(const Tensor& x, double exponent);
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor abs(const Tensor& x);
Tensor clamp(const Tensor& x, double low, double high);

/// `a` where `condition` is nonzero, else `b`.
Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b);

/// x.to(dtype)
Tensor cast(const Tensor& x, DType dtype);

inline Tensor maximum(const Tensor& a, double b) { return maximum(a, scalar_like(a, b)); }
inline Tensor minimum(const Tensor& a, double b) { return minimum(a, scalar_like(a, b)); }
inline Tensor operator+(const Tensor& a, const Tensor& b) { return add(a, b); }
inline Tensor operator-(const Tensor& a, const Tensor& b) { return subtract(a, b); }
inline Tensor operator*(const Tensor& a, const Tensor& b) { return multiply(a, b); }
inline Tensor operator/(const Tensor& a, const Tensor& b) { return divide(a, b); }
inline Tensor operator-(const Tensor& a) { return affine(a, -1, 0); }
inline Tensor operator+(const Tensor& a, double b) { return affine(a, 1, b); }
inline Tensor operator+(double a, const Tensor& b) { return affine(b, 1, a); }
inline Tensor operator-(const Tensor& a, double b) { return affine(a, 1, -b); }
inline Tensor operator-(double a, const Tensor& b) { return affine(b, -1, a); }
inline Tensor operator*(const Tensor& a, double b) { return affine(a, b, 0); }
inline Tensor operator*(double a, const Tensor& b) { return affine(b, a, 0); }
inline Tensor operator/(const Tensor& a, double b) {
  return affine(is_floating_point(a.dtype()) ? a : a.to(DType::float32), 1 / b, 0);
}
inline Tensor operator/(double a, const Tensor& b) { return divide(scalar_like(b, a), b); }

}  // namespace falconet
