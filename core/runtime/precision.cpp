#include "falconet/core/runtime/precision.h"

#include <utility>

#include "falconet/core/kernels/simd/vectorize.h"

namespace falconet {
namespace {

thread_local Precision current_precision = Precision::float32;

#ifdef __x86_64__
bool cpu_supports_bfloat16() { return __builtin_cpu_supports("avx512bf16") != 0; }
/// AMD cores issue vdpbf16ps at the rate of a float32 FMA, which doubles the throughput. Intel
/// cores issue it at half that rate or less, and accelerate bfloat16 through AMX instead.
bool cpu_has_fast_bfloat16() { return __builtin_cpu_is("amd") != 0; }
#else
bool cpu_supports_bfloat16() { return false; }
bool cpu_has_fast_bfloat16() { return false; }
#endif

}  // namespace

bool has_native_bfloat16() {
  return kernels::get_vector_unit() == kernels::VectorUnit::avx512 && cpu_supports_bfloat16();
}

Precision get_fastest_precision() {
  return has_native_bfloat16() && cpu_has_fast_bfloat16() ? Precision::bfloat16
                                                          : Precision::float32;
}

PrecisionScope::PrecisionScope(Precision precision)
    : previous_(std::exchange(current_precision, precision)) {}
PrecisionScope::~PrecisionScope() { current_precision = previous_; }
Precision PrecisionScope::current() { return current_precision; }

}  // namespace falconet
