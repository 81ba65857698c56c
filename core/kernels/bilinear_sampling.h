// Bilinear sampling of [N, H, W, C] feature maps, differentiable in the sampling points, with zero
// padding. For a point (x, y) = (j + u, i + v) with integer i and j:
//
//   out = (1 - v) ((1 - u) m[i, j] + u m[i, j + 1]) + v ((1 - u) m[i + 1, j] + u m[i + 1, j + 1])
#pragma once

#include <span>
#include <vector>

#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// A pyramid level (`map`) and a batch index (`image`).
struct LevelImage {
  Index map, image;
};

namespace kernels {

/// Row r of `points` [R, K, 2] holds K pairs (x, y) in the image sources[r]. All tensors must be
/// contiguous.
struct BilinearSamplingInputs {
  std::vector<Tensor> maps;
  std::vector<LevelImage> sources;
  Tensor points;
};

/// Returns [R, K, C].
Tensor sample_bilinear(const BilinearSamplingInputs& inputs);

/// The gradient with respect to inputs.points.
Tensor sample_bilinear_backward_points(const BilinearSamplingInputs& inputs, const Tensor& d_out);

/// The gradient with respect to inputs.maps[map].
Tensor sample_bilinear_backward_data(const BilinearSamplingInputs& inputs, const Tensor& d_out,
                                     Index map);

}  // namespace kernels
}  // namespace falconet
