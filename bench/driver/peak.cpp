// Peak arithmetic throughput: fused multiply-adds on registers, with enough independent
// accumulators to hide their latency. It uses none of Falconet's kernels, so it is an independent
// upper bound for them.
#include <fmt/format.h>

#include <chrono>

#include "commands.h"
#include "falconet/core/runtime/parallel.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace falconet::driver {

#ifdef __x86_64__
namespace {

constexpr int kAccumulatorCount = 12;
constexpr int kIterationCount = 1 << 20;

// In each loop, the empty asm makes the accumulator opaque, so the compiler cannot fold the loop.

[[gnu::target("avx2,fma")]] void run_avx2_loop() {
  const __m256 factor = _mm256_set1_ps(0.1F);
  __m256 accumulators[kAccumulatorCount] = {};
  for (int iteration = 0; iteration < kIterationCount; ++iteration) {
    for (__m256& accumulator : accumulators) {
      __m256 next = _mm256_fmadd_ps(factor, factor, accumulator);
      asm volatile("" : "+v"(next));
      accumulator = next;
    }
  }
}

[[gnu::target("avx512f")]] void run_avx512_loop() {
  const __m512 factor = _mm512_set1_ps(0.1F);
  __m512 accumulators[kAccumulatorCount] = {};
  for (int iteration = 0; iteration < kIterationCount; ++iteration) {
    for (__m512& accumulator : accumulators) {
      __m512 next = _mm512_fmadd_ps(factor, factor, accumulator);
      asm volatile("" : "+v"(next));
      accumulator = next;
    }
  }
}

[[gnu::target("avx512f,avx512bf16")]] void run_bfloat16_loop() {
  const __m512bh pairs = _mm512_cvtne2ps_pbh(_mm512_set1_ps(0.1F), _mm512_set1_ps(0.1F));
  __m512 accumulators[kAccumulatorCount] = {};
  for (int iteration = 0; iteration < kIterationCount; ++iteration) {
    for (__m512& accumulator : accumulators) {
      __m512 next = _mm512_dpbf16_ps(accumulator, pairs, pairs);
      asm volatile("" : "+v"(next));
      accumulator = next;
    }
  }
}

/// Prints the maximum GFLOP/s of five runs of `loop` on all threads.
void print_gflops(std::string_view name, void (*loop)(), int products_per_instruction) {
  const Index task_count = Index{8} * get_thread_count();
  double max_gflops = 0;
  for (int attempt = 0; attempt < 5; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    parallel_for(task_count, [=](Index) { loop(); });
    const std::chrono::duration<double, std::nano> elapsed =
        std::chrono::steady_clock::now() - start;
    max_gflops =
        std::max(max_gflops, 2.0 * products_per_instruction * kAccumulatorCount * kIterationCount *
                                 static_cast<double>(task_count) / elapsed.count());
  }
  fmt::print("{:.0f} {}\n", max_gflops, name);
}

}  // namespace
#endif

/// peak: prints a line with the GFLOP/s of each x86 instruction set that the CPU supports.
void print_peak_gflops(const Arguments& /*arguments*/) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f"))
    print_gflops("in float32 with AVX-512", run_avx512_loop, 16);
  if (__builtin_cpu_supports("avx512bf16")) print_gflops("in bfloat16", run_bfloat16_loop, 32);
  if (__builtin_cpu_supports("avx2")) print_gflops("in float32 with AVX2", run_avx2_loop, 8);
#endif
}

}  // namespace falconet::driver
