#include "falconet/core/kernels/conv/windows.h"

#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {

ConvWindows get_forward_windows(const ConvShape& shape) {
  ConvWindows windows{shape.batch, shape.output, shape.input, shape.stride, shape.output, 1, 0, {}};
  for (Index tap = 0; tap < shape.kernel.area(); ++tap) {
    const Size2d offset{tap / shape.kernel.x * shape.dilation.y - shape.padding.y,
                        tap % shape.kernel.x * shape.dilation.x - shape.padding.x};
    const Size2d last{offset.y + (shape.output.y - 1) * shape.stride.y,
                      offset.x + (shape.output.x - 1) * shape.stride.x};
    if (last.y >= 0 && last.x >= 0 && offset.y < shape.input.y && offset.x < shape.input.x)
      windows.taps.push_back({offset, tap});
  }
  return windows;
}

void zero_unused_tap_gradients(const ConvShape& shape, const ConvWindows& windows, float* dw) {
  if (std::ssize(windows.taps) == shape.kernel.area()) return;
  const Index size = shape.group_in_channels() * shape.out_channels;
  parallel_for(shape.kernel.area(), [&](Index tap) {
    if (!std::ranges::contains(windows.taps, tap, &Tap::index))
      std::fill_n(dw + tap * size, size, 0.0F);
  });
}

std::vector<ConvWindows> get_backward_data_windows(const ConvShape& shape) {
  const std::vector<Tap> forward_taps = get_forward_windows(shape).taps;
  std::vector<ConvWindows> phases;
  for (Index phase = 0; phase < shape.stride.area(); ++phase) {
    const Size2d start{phase / shape.stride.x, phase % shape.stride.x};
    const Size2d grid{ceil_div(shape.input.y - start.y, shape.stride.y),
                      ceil_div(shape.input.x - start.x, shape.stride.x)};
    if (grid.area() == 0) continue;
    ConvWindows& windows = phases.emplace_back(
        ConvWindows{shape.batch, grid, shape.output, 1, shape.input, shape.stride, start, {}});
    // Input pixel p is read by output pixel (p - offset) / stride, if that is an integer. Iterating
    // over the taps in reverse keeps the offsets in ascending order.
    for (auto tap = forward_taps.rbegin(); tap != forward_taps.rend(); ++tap) {
      const Size2d difference{start.y - tap->offset.y, start.x - tap->offset.x};
      if (difference.y % shape.stride.y != 0 || difference.x % shape.stride.x != 0) continue;
      windows.taps.push_back(
          {{difference.y / shape.stride.y, difference.x / shape.stride.x}, tap->index});
    }
  }
  return phases;
}

}  // namespace falconet::kernels
