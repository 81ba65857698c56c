#pragma once

#include <array>
#include <string_view>
#include <type_traits>

#include "falconet/core/base/error.h"
#include "falconet/core/base/index.h"

namespace falconet {

/// float32 is the working type and float64 is for gradient checks; int64 holds indices, and boolean
/// holds masks. Only the floating-point types have gradients.
enum class DType { float32, float64, int64, boolean };

template <class T>
constexpr DType kDTypeOf = std::is_same_v<T, float>    ? DType::float32
                           : std::is_same_v<T, double> ? DType::float64
                           : std::is_same_v<T, bool>   ? DType::boolean
                                                       : DType::int64;

constexpr bool is_floating_point(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float64;
}

constexpr std::string_view get_name(DType dtype) {
  return std::array{"float32", "float64", "int64", "bool"}[static_cast<int>(dtype)];
}

/// In bytes.
constexpr Index get_element_size(DType dtype) {
  return dtype == DType::boolean ? 1 : dtype == DType::float32 ? 4 : 8;
}

/// Calls `body<float>()` or `body<double>()`. Throws for any other dtype.
template <class Body>
decltype(auto) dispatch_dtype(DType dtype, const Body& body) {
  if (dtype == DType::float32) return body.template operator()<float>();
  require(dtype == DType::float64, "expected a floating-point tensor, but got {}", get_name(dtype));
  return body.template operator()<double>();
}

/// Calls `body<T>()` with the element type of `dtype`: float, double, Index or bool.
template <class Body>
decltype(auto) dispatch_all_dtypes(DType dtype, const Body& body) {
  if (dtype == DType::int64) return body.template operator()<Index>();
  if (dtype == DType::boolean) return body.template operator()<bool>();
  return dispatch_dtype(dtype, body);
}

}  // namespace falconet
