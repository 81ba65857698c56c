#include "falconet/core/kernels/layer_norm.h"

#include <cmath>

#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {
namespace {

/// Calls body(row) for each row of `x`, in parallel.
template <class T, class Body>
void for_each_row(const Tensor& x, const Body& body) {
  parallel_for_ranges(x.count() / x.size(-1), get_rows_per_task(x.size(-1)),
                      [&](Index begin, Index end) {
                        vectorize<T>([=] {
                          for (Index row = begin; row < end; ++row) body(row);
                        });
                      });
}

/// The mean of term(i) over [0, count).
template <class T, class Term>
T compute_mean(Index count, const Term& term) {
  T total = 0;
#pragma omp simd reduction(+ : total)
  for (Index i = 0; i < count; ++i) total += term(i);
  return total / static_cast<T>(count);
}

}  // namespace

NormalizedRows normalize_rows(const Tensor& x, double epsilon) {
  const Index width = x.size(-1);
  NormalizedRows result{Tensor::empty(x.shape(), x.dtype()),
                        Tensor::empty({x.count() / width}, x.dtype())};
  dispatch_dtype(x.dtype(), [&]<class T>() {
    for_each_row<T>(x, [=, x_data = x.data<T>(), z_data = result.z.data<T>(),
                        inverse_std = result.inverse_std.data<T>()](Index row) {
      const T* in = x_data + row * width;
      T* out = z_data + row * width;
      const T mean = compute_mean<T>(width, [=](Index i) { return in[i]; });
      const T variance =
          compute_mean<T>(width, [=](Index i) { return (in[i] - mean) * (in[i] - mean); });
      const T scale = inverse_std[row] = 1 / std::sqrt(variance + static_cast<T>(epsilon));
#pragma omp simd
      for (Index i = 0; i < width; ++i) out[i] = (in[i] - mean) * scale;
    });
  });
  return result;
}

Tensor normalize_rows_backward(const Tensor& dz, const NormalizedRows& forward) {
  const Index width = dz.size(-1);
  Tensor dx = Tensor::empty(dz.shape(), dz.dtype());
  dispatch_dtype(dz.dtype(), [&]<class T>() {
    for_each_row<T>(
        dz, [=, dz_data = dz.data<T>(), z_data = forward.z.data<T>(),
             inverse_std = forward.inverse_std.data<T>(), dx_data = dx.data<T>()](Index row) {
          const T* gradient = dz_data + row * width;
          const T* z = z_data + row * width;
          T* out = dx_data + row * width;
          const T mean = compute_mean<T>(width, [=](Index i) { return gradient[i]; });
          const T correlation = compute_mean<T>(width, [=](Index i) { return gradient[i] * z[i]; });
          const T scale = inverse_std[row];
#pragma omp simd
          for (Index i = 0; i < width; ++i)
            out[i] = scale * (gradient[i] - mean - z[i] * correlation);
        });
  });
  return dx;
}

}  // namespace falconet::kernels
