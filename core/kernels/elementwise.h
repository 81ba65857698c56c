// Applies a function to corresponding elements of strided tensors. The function always runs on
// contiguous blocks, so that the compiler vectorizes it: a strided or broadcast operand is first
// gathered into a block.
#pragma once

#include <array>
#include <functional>
#include <utility>

#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

constexpr size_t kMaxInputs = 3;

using Operands = std::span<const Tensor* const>;

template <class Out, class In>
struct DenseBlock {
  Index count;
  Out* out;
  std::array<const In*, kMaxInputs> in;
};

/// Covers `out` with blocks, in parallel. The inputs are broadcast to out's shape, and int64 and
/// bool inputs are converted to In.
template <class Out, class In>
void for_each_block(const Tensor& out, Operands inputs,
                    const std::function<void(const DenseBlock<Out, In>&)>& body);

/// The highest of the inputs' dtypes and `minimum`, in the order bool < int64 < floating point.
/// Throws, naming `op`, if float32 and float64 are mixed.
DType promote_dtypes(std::string_view op, Operands inputs, DType minimum = DType::boolean);

/// The shape that the inputs broadcast to. Errors name `op`.
Shape get_broadcast_shape(std::string_view op, Operands inputs);

/// out = function(inputs...) for each element. An input may be `out` itself.
template <class Out, class In = Out, class Function, class... Tensors>
void map_into(const Tensor& out, Function function, const Tensors&... inputs) {
  static_assert(sizeof...(inputs) <= kMaxInputs);
  // Only float32 loops are compiled for each instruction set.
  constexpr bool kIsFloat32 = std::is_same_v<std::conditional_t<sizeof(Out) == 1, In, Out>, float>;
  const std::array<const Tensor*, sizeof...(inputs)> operands{&inputs...};
  [&]<size_t... k>(std::index_sequence<k...>) {
    for_each_block<Out, In>(out, operands, [&function](const DenseBlock<Out, In>& shared) {
      vectorize<std::conditional_t<kIsFloat32, float, double>>([&] {
        // Local copies cannot alias the output, so they stay in registers.
        const DenseBlock<Out, In> block = shared;
        const Function local_function = function;
#pragma omp simd
        for (Index i = 0; i < block.count; ++i) block.out[i] = local_function(block.in[k][i]...);
      });
    });
  }(std::index_sequence_for<Tensors...>());
}

/// The dtype of an elementwise op's result when no input is floating point.
enum class IntegerResult { float32, int64 };

/// A new tensor of function(inputs...), with broadcasting and dtype promotion. `function` is
/// generic over the element type.
template <IntegerResult kIntegerResult = IntegerResult::float32, class Function, class... Tensors>
Tensor map(std::string_view op, Function function, const Tensors&... inputs) {
  const ProfileScope profile_scope(op);
  constexpr bool kKeepsIntegers = kIntegerResult == IntegerResult::int64;
  const std::array<const Tensor*, sizeof...(inputs)> operands{&inputs...};
  const DType dtype = promote_dtypes(op, operands, kKeepsIntegers ? DType::int64 : DType::float32);
  Tensor out = Tensor::empty(get_broadcast_shape(op, operands), dtype);
  if constexpr (kKeepsIntegers) {
    if (dtype == DType::int64) {
      map_into<Index>(out, function, inputs...);
      return out;
    }
  }
  dispatch_dtype(dtype, [&]<class T>() { map_into<T>(out, function, inputs...); });
  return out;
}

}  // namespace falconet::kernels
