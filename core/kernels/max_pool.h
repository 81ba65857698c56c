// The maximum over rectangular bins of [N, H, W, C] feature maps: max pooling and RoI pooling.
#pragma once

#include <span>
#include <vector>

#include "falconet/core/kernels/conv/shape.h"
#include "falconet/core/kernels/range.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

/// Output (i, j) covers rows[i] x columns[j] of one image. An empty bin gives 0.
struct PoolingBins {
  Index map = 0;
  Index image = 0;
  std::vector<Range> rows, columns;
};

struct MaxPoolResult {
  Tensor values;                    ///< [bins, size.y, size.x, C]
  std::shared_ptr<Storage> argmax;  ///< The int32 pixel index of each maximum in its image, or -1.
};

/// `maps` must be contiguous. Ties go to the first maximum, and NaN propagates.
MaxPoolResult max_pool_bins(std::span<const Tensor> maps, std::span<const PoolingBins> bins,
                            Size2d size);

/// The gradient with respect to maps[map], which has `shape`: scatters `d_out` to `argmax`.
Tensor max_pool_bins_backward(const Tensor& d_out, const Storage& argmax,
                              std::span<const PoolingBins> bins, Index map, const Shape& shape);

}  // namespace falconet::kernels
