#pragma once

#include "falconet/core/runtime/precision.h"
#include "falconet/core/tensor/shape.h"

namespace falconet {

/// A (height, width) pair, such as a kernel size, stride or padding. A single number sets both.
struct Size2d {
  constexpr Size2d(Index size = 0) : y(size), x(size) {}
  constexpr Size2d(Index y, Index x) : y(y), x(x) {}
  constexpr Index area() const { return y * x; }
  bool operator==(const Size2d&) const = default;

  Index y, x;
};

enum class Activation { none, relu };

namespace kernels {

/// The dimensions of one convolution, with x and y in NHWC layout:
///
///   y[n, i, j, o] = sum over ky, kx, c of
///       x[n, i stride - padding + ky dilation, j stride - padding + kx dilation, first + c]
///       * w[ky, kx, c, o]
///
/// where c ranges over the input channels of o's group, and `first` is the group's first input
/// channel.
struct ConvShape {
  Index batch;
  Size2d input, output, kernel;
  Index in_channels, out_channels;
  Size2d stride = 1, padding = 0, dilation = 1;
  Index groups = 1;
  Precision precision = Precision::float32;

  Index group_in_channels() const { return in_channels / groups; }
  Index group_out_channels() const { return out_channels / groups; }
  Shape x_shape() const { return {batch, input.y, input.x, in_channels}; }
  Shape y_shape() const { return {batch, output.y, output.x, out_channels}; }
  Shape w_shape() const { return {kernel.y, kernel.x, group_in_channels(), out_channels}; }
};

}  // namespace kernels
}  // namespace falconet
