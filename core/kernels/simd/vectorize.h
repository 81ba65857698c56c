// Runtime dispatch for scalar loops. Memory-bound kernels need no intrinsics: the compiler
// auto-vectorizes them, once per instruction set.
#pragma once

#include <type_traits>

namespace falconet::kernels {

enum class VectorUnit { baseline, avx2, avx512 };

/// The vector unit of the instruction set in use; see use_instruction_set().
VectorUnit get_vector_unit();

#ifdef __x86_64__
template <class Loop>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_with_avx2(const Loop& loop) {
  loop();
}

template <class Loop>
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma")]] void run_with_avx512(
    const Loop& loop) {
  loop();
}
#endif

/// Runs `loop`, with all its callees inlined and compiled for the vector unit in use. With `Scalar`
/// = double, which only gradient checks use, it is compiled for the baseline alone.
template <class Scalar = float, class Loop>
void vectorize(const Loop& loop) {
#ifdef __x86_64__
  if constexpr (!std::is_same_v<Scalar, double>) {
    if (get_vector_unit() == VectorUnit::avx512) return run_with_avx512(loop);
    if (get_vector_unit() == VectorUnit::avx2) return run_with_avx2(loop);
  }
#endif
  loop();
}

}  // namespace falconet::kernels
