#include "falconet/core/kernels/normalization.h"

#include <numeric>

#include "falconet/core/kernels/gemm/prefetcher.h"
#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {
namespace {

/// The inner loops run over spans of several rows, so that they fill complete vectors for any
/// channel count.
Index get_span_width(Index channels) {
  return channels % kMaxLanes == 0 || channels > 256 ? channels : std::lcm(channels, kMaxLanes);
}

/// Converts `values` to T and repeats them to fill one span.
template <class T>
std::vector<T> tile_channel_values(const PerChannel& values) {
  std::vector<T> tiled(get_span_width(std::ssize(values)));
  for (auto position = tiled.begin(); position != tiled.end();)
    position = std::ranges::copy(values, position).out;
  return tiled;
}

/// For each channel, sums v = value(i, x[i] - center) and v (x[i] - center). Short runs of rows
/// accumulate in T, and the partial sums in float64, in a fixed order.
template <class T, class Value>
ChannelSums sum_rows(const Tensor& tensor, const PerChannel& float64_centers, Value value) {
  const Index channels = std::ssize(float64_centers);
  if (channels == 0) return {};
  const std::vector<T> centers = tile_channel_values<T>(float64_centers);
  const Index width = std::ssize(centers);
  const Index grain = width * std::max<Index>(get_rows_per_task(width), 32);
  std::vector<std::vector<T>> partials(ceil_div(tensor.count(), grain));
  parallel_for_ranges(tensor.count(), grain, [&](Index begin, Index end) {
    T* sums = (partials[begin / grain] = std::vector<T>(2 * width)).data();
    vectorize<T>([=, x = tensor.data<T>(), center = centers.data()] {
      for (Index start = begin; start < end; start += width) {
        const Index count = std::min(width, end - start);
#pragma omp simd
        for (Index c = 0; c < count; ++c) {
          const T centered = x[start + c] - center[c];
          const T v = value(start + c, centered);
          sums[c] += v;
          sums[width + c] += v * centered;
        }
      }
    });
  });
  ChannelSums total{PerChannel(channels), PerChannel(channels)};
  for (const std::vector<T>& sums : partials) {
    for (Index row = 0; row < width; row += channels) {
      for (Index c = 0; c < channels; ++c) {
        total.sum[c] += sums[row + c];
        total.centered_dot[c] += sums[width + row + c];
      }
    }
  }
  return total;
}

/// Calls body(i, c, affine(x[i])) for each element i, where c is the element's index in its span.
template <class T, class Body>
void for_each_affine_value(const ChannelAffine& affine, const Tensor& tensor, Body body) {
  const auto centers = tile_channel_values<T>(affine.center);
  const auto scales = tile_channel_values<T>(affine.scale);
  const auto offsets = tile_channel_values<T>(affine.offset);
  const Index width = std::ssize(scales);
  if (width == 0) return;
  parallel_for_ranges(tensor.count(), width * get_rows_per_task(width),
                      [&](Index begin, Index end) {
                        vectorize<T>([=, x = tensor.data<T>(), center = centers.data(),
                                      scale = scales.data(), offset = offsets.data()] {
                          for (Index start = begin; start < end; start += width) {
                            const Index count = std::min(width, end - start);
#pragma omp simd
                            for (Index c = 0; c < count; ++c) {
                              body(start + c, c, (x[start + c] - center[c]) * scale[c] + offset[c]);
                            }
                          }
                        });
                      });
}

/// Calls body(get_gradient), where get_gradient(i) is element i of the masked gradient.
template <class T, class Body>
auto dispatch_relu_mask(const MaskedGradient& gradient, Body body) {
  const T* dy = gradient.dy.data<T>();
  const T* y = gradient.relu_output.data<T>();
  if (y == nullptr) return body([=](Index i) { return dy[i]; });
  return body([=](Index i) {
    const T unmasked = dy[i];  // An unconditional load keeps the select branch-free.
    return y[i] > 0 ? unmasked : 0;
  });
}

}  // namespace

ChannelSums compute_moments(const Tensor& x, const PerChannel& center) {
  return dispatch_dtype(x.dtype(), [&]<class T>() {
    return sum_rows<T>(x, center, [](Index, T centered) { return centered; });
  });
}

ChannelSums compute_gradient_sums(const MaskedGradient& gradient, const Tensor& x,
                                  const PerChannel& center) {
  return dispatch_dtype(x.dtype(), [&]<class T>() {
    return dispatch_relu_mask<T>(gradient, [&](auto get_gradient) {
      return sum_rows<T>(x, center, [=](Index i, T) { return get_gradient(i); });
    });
  });
}

void apply_channel_affine(const ChannelAffine& affine, const Tensor& x, const Tensor& residual,
                          Activation activation, const Tensor& y) {
  dispatch_dtype(x.dtype(), [&]<class T>() {
    const T lower_bound = activation == Activation::relu ? 0 : -std::numeric_limits<T>::infinity();
    const auto store = [lower_bound, out = y.data<T>()](Index i, T v) {
      out[i] = v < lower_bound ? lower_bound : v;
    };
    if (const T* residual_data = residual.data<T>()) {
      for_each_affine_value<T>(
          affine, x, [=](Index i, Index, T value) { store(i, value + residual_data[i]); });
    } else {
      for_each_affine_value<T>(affine, x, [=](Index i, Index, T value) { store(i, value); });
    }
  });
}

void normalization_backward(const PerChannel& gain, const MaskedGradient& gradient,
                            const ChannelAffine& affine, const Tensor& x, const Tensor& dx,
                            const Tensor& d_residual) {
  dispatch_dtype(x.dtype(), [&]<class T>() {
    const std::vector<T> gains = tile_channel_values<T>(gain);
    T* out = dx.data<T>();
    // Without a residual, the masked gradient is stored to dx and immediately overwritten.
    T* masked = d_residual.defined() ? d_residual.data<T>() : out;
    dispatch_relu_mask<T>(gradient, [&](auto get_gradient) {
      for_each_affine_value<T>(affine, x, [=, gain_data = gains.data()](Index i, Index c, T value) {
        const T g = get_gradient(i);
        masked[i] = g;
        out[i] = gain_data[c] * g + value;
      });
    });
  });
}

}  // namespace falconet::kernels
