// Comparisons and logical ops, with broadcasting. None is differentiable. Each returns a bool
// tensor, which arithmetic promotes to 0 and 1.
#pragma once

#include "falconet/layers/ops/creation.h"

namespace falconet {

Tensor operator<(const Tensor& a, const Tensor& b);
Tensor operator<=(const Tensor& a, const Tensor& b);
/// Elementwise a == b.
Tensor eq(const Tensor& a, const Tensor& b);

// The logical ops treat any nonzero element as true.
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);
Tensor operator~(const Tensor& x);

inline Tensor operator>(const Tensor& a, const Tensor& b) { return b < a; }
inline Tensor operator>=(const Tensor& a, const Tensor& b) { return b <= a; }
inline Tensor operator<(const Tensor& a, double b) { return a < scalar_like(a, b); }
inline Tensor operator<=(const Tensor& a, double b) { return a <= scalar_like(a, b); }
inline Tensor operator>(const Tensor& a, double b) { return scalar_like(a, b) < a; }
inline Tensor operator>=(const Tensor& a, double b) { return scalar_like(a, b) <= a; }
inline Tensor eq(const Tensor& a, double b) { return eq(a, scalar_like(a, b)); }

}  // namespace falconet
