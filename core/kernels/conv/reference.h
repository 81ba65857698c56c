// Convolution as direct loops: the version to read first, the float64 path, and the oracle that
// the fast kernels are tested against. ConvShape gives the formula and the layouts.
#pragma once

#include <algorithm>
#include <array>
#include <mdspan>

#include "falconet/core/kernels/conv/epilogue.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels::reference {

using Index4d = std::array<Index, 4>;

/// A row-major view of `data`, indexed by an Index4d.
template <class T>
auto view_4d(T* data, const Shape& shape) {
  return std::mdspan(data, std::dextents<Index, 4>(shape[0], shape[1], shape[2], shape[3]));
}

/// Calls visit(index in x, index in w, index in y) for each product x * w that the filter tap
/// (ky, kx), with `tap` = ky * kernel width + kx, contributes to image `n` of y.
template <class Visit>
void for_each_product(const ConvShape& shape, Index n, Index tap, const Visit& visit) {
  const Index ky = tap / shape.kernel.x;
  const Index kx = tap % shape.kernel.x;
  const Index group_inputs = shape.group_in_channels();
  const Index group_outputs = shape.group_out_channels();
  for (Index i = 0; i < shape.output.y; ++i) {
    for (Index j = 0; j < shape.output.x; ++j) {
      const Index row = i * shape.stride.y - shape.padding.y + ky * shape.dilation.y;
      const Index column = j * shape.stride.x - shape.padding.x + kx * shape.dilation.x;
      const bool is_padding =
          row < 0 || row >= shape.input.y || column < 0 || column >= shape.input.x;
      if (is_padding) continue;
      for (Index c = 0; c < shape.in_channels; ++c) {
        const Index group = c / group_inputs;
        for (Index o = group * group_outputs; o < (group + 1) * group_outputs; ++o) {
          visit({n, row, column, c}, {ky, kx, c % group_inputs, o}, {n, i, j, o});
        }
      }
    }
  }
}

/// Applies `epilogue` in place to `data`, an NHWC tensor of `shape`.
template <class T>
void apply_epilogue(const Epilogue<T>& epilogue, const Shape& shape, T* data) {
  const Index count = shape.count();
  const Index channels = shape[3];
  for (Index i = 0; i < count; i += channels) epilogue.apply(data + i, channels, i, data);
}

// The three passes visit the same index triples. They differ in which tensor accumulates the
// product of the other two.

template <class T>
void forward(const ConvShape& shape, const T* x_data, const T* w_data, Epilogue<T> epilogue,
             T* y_data) {
  const auto x = view_4d(x_data, shape.x_shape());
  const auto w = view_4d(w_data, shape.w_shape());
  const auto y = view_4d(y_data, shape.y_shape());
  std::fill_n(y_data, y.size(), 0);
  parallel_for(shape.batch, [&](Index n) {
    for (Index tap = 0; tap < shape.kernel.area(); ++tap) {
      for_each_product(shape, n, tap,
                       [&](Index4d xi, Index4d wi, Index4d yi) { y[yi] += x[xi] * w[wi]; });
    }
  });
  apply_epilogue(epilogue, shape.y_shape(), y_data);
}

template <class T>
void backward_data(const ConvShape& shape, const T* dy_data, const T* w_data, Epilogue<T> epilogue,
                   T* dx_data) {
  const auto dx = view_4d(dx_data, shape.x_shape());
  const auto w = view_4d(w_data, shape.w_shape());
  const auto dy = view_4d(dy_data, shape.y_shape());
  std::fill_n(dx_data, dx.size(), 0);
  parallel_for(shape.batch, [&](Index n) {
    for (Index tap = 0; tap < shape.kernel.area(); ++tap) {
      for_each_product(shape, n, tap,
                       [&](Index4d xi, Index4d wi, Index4d yi) { dx[xi] += dy[yi] * w[wi]; });
    }
  });
  apply_epilogue(epilogue, shape.x_shape(), dx_data);
}

template <class T>
void backward_weights(const ConvShape& shape, const T* x_data, const T* dy_data, T* dw_data) {
  const auto x = view_4d(x_data, shape.x_shape());
  const auto dw = view_4d(dw_data, shape.w_shape());
  const auto dy = view_4d(dy_data, shape.y_shape());
  std::fill_n(dw_data, dw.size(), 0);
  parallel_for(shape.kernel.area(), [&](Index tap) {
    for (Index n = 0; n < shape.batch; ++n) {
      for_each_product(shape, n, tap,
                       [&](Index4d xi, Index4d wi, Index4d yi) { dw[wi] += x[xi] * dy[yi]; });
    }
  });
}

}  // namespace falconet::kernels::reference
