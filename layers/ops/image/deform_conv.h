// Deformable convolution (Dai et al. 2017): a convolution that samples its input at learned,
// fractional offsets. It is differentiable in the input, the weights and the offsets.
#pragma once

#include "falconet/core/kernels/bilinear_sampling.h"
#include "falconet/layers/ops/image/conv.h"

namespace falconet {

/// Bilinear samples of maps [N, H, W, C], zero-padded. Row r of `points` [R, K, 2] holds
/// K pairs (x, y) in the image sources[r], where cell (i, j) lies at x = j, y = i. Gives [R, K, C].
Tensor sample_points(const std::vector<Tensor>& feature_maps,
                     const std::vector<LevelImage>& sources, const Tensor& points);

/// sample_points() with int64 `sources` [R, 2]: the level and the image. It exports, for one image.
Tensor sample_points(const std::vector<Tensor>& feature_maps, const Tensor& sources,
                     const Tensor& points);

/// A deformable convolution with R outputs, each of which samples its KH x KW `points`.
/// weight: [KH, KW, inputs, outputs]. Returns [R, outputs].
Tensor deform_conv_at(const std::vector<Tensor>& feature_maps, const Tensor& sources,
                      const Tensor& points, const Tensor& weight, const Tensor& bias,
                      Activation activation = Activation::none);

/// conv2d in one group, with each sampling point displaced. offsets: [N, OH, OW, KH x KW x 2], a
/// (dy, dx) for each sampling point, as in torchvision.
Tensor deform_conv2d(const Tensor& x, const Tensor& offsets, const Tensor& weight,
                     const Tensor& bias, const ConvOptions& options = {});

}  // namespace falconet
