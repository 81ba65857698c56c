// The micro-kernels of grouped convolution, for both the direct and the Winograd algorithm.
#pragma once

#include <array>

#include "falconet/core/kernels/conv/epilogue.h"
#include "falconet/core/kernels/conv/windows.h"
#include "falconet/core/kernels/range.h"

namespace falconet::kernels::grouped {

Index get_lane_count();

/// For up to kWindowCount windows, a pointer to the source pixel of each tap. Padding taps and
/// unused windows point to zeros.
struct IndirectionBuffer {
  static constexpr Index kWindowCount = 24;

  IndirectionBuffer(const ConvWindows& windows, const float* source, const ConvShape& shape)
      : tap_count(std::ssize(windows.taps)),
        channels(shape.in_channels),
        group_size(shape.group_in_channels()),
        sources(tap_count * kWindowCount),
        windows_(windows),
        source_(source),
        zeros_(channels) {}

  void set_windows(Range range) {
    window_count = range.size();
    std::ranges::fill(sources, zeros_.data());
    WindowIterator window(windows_, range.begin);
    for (Index i = 0; i < window_count; ++i, window.advance()) {
      target_offsets[i] = window.get_target_pixel() * channels;
      const bool is_interior = tap_count > 0 && window.is_in_bounds(windows_.taps.front().offset) &&
                               window.is_in_bounds(windows_.taps.back().offset);
      const Index origin = window.get_source_pixel();
      for (Index tap = 0; tap < tap_count; ++tap) {
        const Size2d offset = windows_.taps[tap].offset;
        if (!is_interior && !window.is_in_bounds(offset)) continue;
        sources[tap * kWindowCount + i] =
            source_ + (origin + offset.y * windows_.source.x + offset.x) * channels;
      }
    }
  }

  Index window_count = 0;
  Index tap_count, channels, group_size;
  std::vector<const float*> sources;  // [tap_count, kWindowCount]
  std::array<Index, kWindowCount> target_offsets{};

 private:
  const ConvWindows& windows_;
  const float* source_;
  std::vector<float> zeros_;
};

/// Convolves the windows of `indirection`. `w` is packed as [channels / lanes, taps, group size,
/// lanes].
void convolve_windows(const IndirectionBuffer& indirection, const float* w,
                      Epilogue<float> epilogue, float* target);
/// Adds the weight gradient to `dw`, which is packed as [channels / lanes, taps, group size,
/// lanes].
void accumulate_window_gradients(const IndirectionBuffer& indirection, const float* dy, float* dw);

/// `count` matrices of shape [kRows, channels], `stride` floats apart.
struct MatrixBatch {
  static constexpr int kRows = 8;
  Index count, stride, channels, group_size;
};

/// Applies a 1 x 1 grouped convolution to each matrix in place. Each matrix has its own weights
/// [group size, channels], `w_stride` floats apart.
void convolve_pointwise(const MatrixBatch& batch, float* rows, const float* w, Index w_stride);
/// Adds the weight gradients of convolve_pointwise() to `dw`.
void accumulate_pointwise_gradients(const MatrixBatch& batch, const float* x, const float* dy,
                                    float* dw, Index dw_stride);

}  // namespace falconet::kernels::grouped
