// Branch-free, inlinable elementary functions, so that loops over them vectorize. The float32
// versions are polynomial approximations, accurate to a few ULP; the float64 versions call the
// standard library.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace falconet::kernels::math {

/// c0 + c1 x + c2 x^2 + ..., by Horner's method.
template <class... Rest>
float evaluate_polynomial(float x, float c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return c0;
  } else {
    return c0 + x * evaluate_polynomial(x, rest...);
  }
}

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// e^x = 2^n e^r, with integer n and |r| <= ln(2) / 2. Results below 3e-38 flush to 0.
inline float exp(float x) {
  // Adding this constant leaves the nearest integer in the low mantissa bits.
  constexpr float kRoundingConstant = 0x1.8p23F;
  constexpr float kLn2High = 0x1.62e4p-1F;  // Has so few bits that n * kLn2High is exact.
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  const float shifted = x * std::numbers::log2e_v<float> + kRoundingConstant;
  const float n = shifted - kRoundingConstant;
  const float r = x - n * kLn2High - n * kLn2Low;
  // 2^128 overflows float32, so compute 2 e^r times 2^(n - 1).
  const float twice_exp_r = evaluate_polynomial(r, 2, 2.0F, 1.0F, 1.0F / 3, 1.0F / 12, 1.0F / 60,
                                                1.0F / 360, 1.0F / 2520);
  const float y =
      twice_exp_r * std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 126) << 23);
  const float saturated = x > 89 ? kInfinity : y;
  return x < -86.5F ? 0 : saturated;
}

/// log((1 + s) / (1 - s)), for |s| <= 1 / 3.
inline float twice_atanh(float s) {
  return s * evaluate_polynomial(s * s, 2, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9, 2.0F / 11,
                                 2.0F / 13);
}

/// log x = n ln(2) + log m, with m within a factor of sqrt(2) of 1.
inline float log(float x) {
  constexpr auto kSqrtHalfBits = std::bit_cast<std::uint32_t>(std::numbers::sqrt2_v<float> / 2);
  const bool is_subnormal = x < std::numeric_limits<float>::min();
  const std::uint32_t offset_bits =
      std::bit_cast<std::uint32_t>(is_subnormal ? x * 0x1p23F : x) - kSqrtHalfBits;
  const float n =
      static_cast<float>(static_cast<std::int32_t>(offset_bits) >> 23) - (is_subnormal ? 23.0F : 0);
  const auto m = std::bit_cast<float>((offset_bits & 0x7fffff) + kSqrtHalfBits);
  const float y = n * std::numbers::ln2_v<float> + twice_atanh((m - 1) / (m + 1));
  const float non_positive_result = x == 0 ? -kInfinity : std::numeric_limits<float>::quiet_NaN();
  const float positive_result = x == kInfinity ? x : y;
  return x > 0 ? positive_result : non_positive_result;
}

/// log(1 + u), for u from 0 to 1.
inline float log1p_unit_interval(float u) { return twice_atanh(u / (2 + u)); }

inline float tanh(float x) {
  const float e = exp(-2 * std::abs(x));
  // Near 0, 1 - e suffers catastrophic cancellation, so use the Taylor series.
  const float series =
      x * evaluate_polynomial(x * x, 1, -1.0F / 3, 2.0F / 15, -17.0F / 315, 62.0F / 2835);
  return std::abs(x) < 0.3F ? series : std::copysign((1 - e) / (1 + e), x);
}

inline double exp(double x) { return std::exp(x); }
inline double log(double x) { return std::log(x); }
inline double log1p_unit_interval(double u) { return std::log1p(u); }
inline double tanh(double x) { return std::tanh(x); }

template <class T>
T sign(T x) {
  return (x > 0 ? T(1) : T(0)) - (x < 0 ? T(1) : T(0));
}

/// Branch-free clamp. std::clamp returns a reference, which compiles to a branch.
template <class T>
T clamp(T x, T low, T high) {
  const T lower_bounded = x < low ? low : x;
  return lower_bounded > high ? high : lower_bounded;
}

template <class T>
T sigmoid(T x) {
  return 1 / (1 + exp(-x));
}

/// log(1 + e^x), as max(x, 0) + log(1 + e^-|x|), which cannot overflow.
template <class T>
T softplus(T x) {
  return (x > 0 ? x : 0) + log1p_unit_interval(exp(-std::abs(x)));
}

/// x^exponent. In float32, its relative error is about 1e-7 times |exponent log x|.
class Power {
 public:
  explicit Power(double exponent)
      : exponent_(exponent),
        float_exponent_(static_cast<float>(exponent)),
        negative_base_factor_(static_cast<float>(std::pow(-1, exponent))) {}

  double operator()(double x) const { return std::pow(x, exponent_); }
  float operator()(float x) const {
    const float magnitude = exp(float_exponent_ == 0 ? 0 : float_exponent_ * log(std::abs(x)));
    return x < 0 ? negative_base_factor_ * magnitude : magnitude;
  }

 private:
  double exponent_;
  float float_exponent_, negative_base_factor_;
};

}  // namespace falconet::kernels::math
