#include "falconet/core/kernels/bilinear_sampling.h"

#include <array>
#include <cmath>

#include "falconet/core/kernels/range.h"
#include "falconet/core/kernels/simd/vectorize.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {
namespace {

constexpr Index kOutOfBounds = -1;

/// The four pixels around a point: top-left, top-right, bottom-left, bottom-right.
template <class T>
struct BilinearCorners {
  BilinearCorners(const T* point, Index height, Index width) {
    // The negation also catches NaN.
    if (!(point[0] > -1 && point[0] < width && point[1] > -1 && point[1] < height)) return;
    const auto j = static_cast<Index>(std::floor(point[0]));
    const auto i = static_cast<Index>(std::floor(point[1]));
    u = point[0] - j;
    v = point[1] - i;
    for (int k = 0; k < 4; ++k) {
      const Index row = i + k / 2;
      const Index column = j + k % 2;
      if (row >= 0 && row < height && column >= 0 && column < width)
        pixel_indices[k] = row * width + column;
    }
  }

  std::array<T, 4> weights() const { return {(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v}; }

  std::array<Index, 4> pixel_indices{kOutOfBounds, kOutOfBounds, kOutOfBounds, kOutOfBounds};
  T u = 0, v = 0;
};

/// Calls visit(index among the R x K points, corners, pointers to the four pixels), in parallel.
template <class T, class Visit>
void for_each_point(const BilinearSamplingInputs& inputs, const Visit& visit) {
  const Index points_per_row = inputs.points.size(1);
  const Index channels = inputs.maps[0].size(3);
  const std::vector<T> zeros(channels);
  const T* points = inputs.points.data<T>();
  parallel_for_ranges(
      inputs.points.size(0), get_rows_per_task(points_per_row * channels),
      [&](Index begin, Index end) {
        for (Index r = begin; r < end; ++r) {
          const Tensor& map = inputs.maps[inputs.sources[r].map];
          const Index height = map.size(1);
          const Index width = map.size(2);
          const T* image = map.data<T>() + inputs.sources[r].image * height * width * channels;
          vectorize<T>([&] {
            for (Index p = r * points_per_row; p < (r + 1) * points_per_row; ++p) {
              const BilinearCorners<T> corners(points + 2 * p, height, width);
              std::array<const T*, 4> pixels{};
              for (int k = 0; k < 4; ++k) {
                const Index pixel_index = corners.pixel_indices[k];
                pixels[k] =
                    pixel_index == kOutOfBounds ? zeros.data() : image + pixel_index * channels;
              }
              visit(p, corners, pixels);
            }
          });
        }
      });
}

}  // namespace

Tensor sample_bilinear(const BilinearSamplingInputs& inputs) {
  const Index channels = inputs.maps[0].size(3);
  Tensor out = Tensor::empty(inputs.points.shape().with(2, channels), inputs.points.dtype());
  dispatch_dtype(out.dtype(), [&]<class T>() {
    for_each_point<T>(inputs, [channels, data = out.data<T>()](Index p,
                                                               const BilinearCorners<T>& corners,
                                                               std::array<const T*, 4> pixels) {
      const std::array<T, 4> w = corners.weights();
      T* result = data + p * channels;
#pragma omp simd
      for (Index c = 0; c < channels; ++c) {
        result[c] =
            w[0] * pixels[0][c] + w[1] * pixels[1][c] + w[2] * pixels[2][c] + w[3] * pixels[3][c];
      }
    });
  });
  return out;
}

Tensor sample_bilinear_backward_points(const BilinearSamplingInputs& inputs, const Tensor& d_out) {
  const Index channels = inputs.maps[0].size(3);
  Tensor d_points = Tensor::empty(inputs.points.shape(), d_out.dtype());
  dispatch_dtype(d_out.dtype(), [&]<class T>() {
    for_each_point<T>(
        inputs, [channels, data = d_out.data<T>(), result = d_points.data<T>()](
                    Index p, const BilinearCorners<T>& corners, std::array<const T*, 4> pixels) {
          const T* grad_output = data + p * channels;
          const T u = corners.u;
          const T v = corners.v;
          T dx = 0;
          T dy = 0;
#pragma omp simd reduction(+ : dx, dy)
          for (Index c = 0; c < channels; ++c) {
            dx += grad_output[c] *
                  ((1 - v) * (pixels[1][c] - pixels[0][c]) + v * (pixels[3][c] - pixels[2][c]));
            dy += grad_output[c] *
                  ((1 - u) * (pixels[2][c] - pixels[0][c]) + u * (pixels[3][c] - pixels[1][c]));
          }
          result[2 * p] = dx;
          result[2 * p + 1] = dy;
        });
  });
  return d_points;
}

Tensor sample_bilinear_backward_data(const BilinearSamplingInputs& inputs, const Tensor& d_out,
                                     Index map) {
  const Shape& shape = inputs.maps[map].shape();
  const Index height = shape[1];
  const Index width = shape[2];
  const Index channels = shape[3];
  const Index points_per_row = inputs.points.size(1);
  std::vector<std::vector<Index>> rows_by_image(shape[0]);
  for (Index r = 0; r < std::ssize(inputs.sources); ++r) {
    if (inputs.sources[r].map == map) rows_by_image[inputs.sources[r].image].push_back(r);
  }
  // Points scatter to arbitrary pixels, so each task owns a channel range of one image. That needs
  // no atomics and keeps the summation order fixed.
  constexpr Index kChannelsPerTask = 64;
  const Range all_channels{0, channels};
  const Index block_count = all_channels.count_blocks(kChannelsPerTask);
  Tensor d_map = Tensor::zeros(shape, d_out.dtype());
  dispatch_dtype(d_map.dtype(), [&]<class T>() {
    parallel_for(shape[0] * block_count, [&](Index task) {
      const Range channel_range = all_channels.get_block(task % block_count, kChannelsPerTask);
      T* image = d_map.data<T>() + task / block_count * height * width * channels;
      vectorize<T>([&, points = inputs.points.data<T>(), data = d_out.data<T>()] {
        for (const Index r : rows_by_image[task / block_count]) {
          for (Index p = r * points_per_row; p < (r + 1) * points_per_row; ++p) {
            const BilinearCorners<T> corners(points + 2 * p, height, width);
            const std::array<T, 4> weights = corners.weights();
            const T* grad_output = data + p * channels;
            for (int k = 0; k < 4; ++k) {
              if (corners.pixel_indices[k] == kOutOfBounds) continue;
              T* sums = image + corners.pixel_indices[k] * channels;
#pragma omp simd
              for (Index c = channel_range.begin; c < channel_range.end; ++c)
                sums[c] += weights[k] * grad_output[c];
            }
          }
        }
      });
    });
  });
  return d_map;
}

}  // namespace falconet::kernels
