// Pooling and upsampling of [N, H, W, C] images.
#pragma once

#include <optional>
#include <vector>

#include "falconet/core/kernels/conv/shape.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

struct PoolOptions {
  Size2d kernel = 2;
  std::optional<Size2d> stride;  ///< The kernel's size, if not given.
  Size2d padding = 0;
};

Tensor max_pool2d(const Tensor& x, const PoolOptions& options = {});
/// Padding counts as zeros.
Tensor avg_pool2d(const Tensor& x, const PoolOptions& options = {});
/// To [N, C].
Tensor global_avg_pool(const Tensor& x);

Tensor upsample_nearest(const Tensor& x, Size2d size);
/// Pixel centers are aligned (PyTorch's align_corners=False).
Tensor upsample_bilinear(const Tensor& x, Size2d size);

/// One cell of one of several feature maps.
struct LevelCell {
  Index level, image, row, column;
};

/// The patch around each cell, zero-padded: [cells, patch_size, patch_size, C]. Convolving the
/// patches evaluates a convolution of the feature maps at those cells only.
Tensor gather_patches(const std::vector<Tensor>& feature_maps, const std::vector<LevelCell>& cells,
                      Index patch_size);
/// gather_patches() with int64 `cells` [R, 4], in the order of LevelCell. It exports, for one
/// image.
Tensor gather_patches(const std::vector<Tensor>& feature_maps, const Tensor& cells,
                      Index patch_size);

/// int64 [patch_size^2, 2]: the offset (x, y) of each cell of a patch from its center, by row.
Tensor make_patch_offsets(Index patch_size);

}  // namespace falconet
