#include "falconet/layers/ops/image/deform_conv.h"

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/core/tensor/accessor.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/arithmetic.h"
#include "falconet/layers/ops/image/resampling.h"

namespace falconet {
namespace {

/// The sampling points of a regular convolution: [OH, OW, KH x KW x 2], as pairs (x, y).
Tensor make_regular_grid(const kernels::ConvShape& shape, DType type) {
  std::vector<double> coordinates;
  for (Index cell = 0; cell < shape.output.area(); ++cell) {
    const Size2d first{cell / shape.output.x * shape.stride.y - shape.padding.y,
                       cell % shape.output.x * shape.stride.x - shape.padding.x};
    for (Index ky = 0; ky < shape.kernel.y; ++ky) {
      for (Index kx = 0; kx < shape.kernel.x; ++kx) {
        coordinates.push_back(static_cast<double>(first.x + kx * shape.dilation.x));
        coordinates.push_back(static_cast<double>(first.y + ky * shape.dilation.y));
      }
    }
  }
  return Tensor::of({shape.output.y, shape.output.x, 2 * shape.kernel.area()}, coordinates, type);
}

}  // namespace

Tensor sample_points(const std::vector<Tensor>& feature_maps,
                     const std::vector<LevelImage>& sources, const Tensor& points) {
  const ProfileScope profile_scope("sample_points");
  check_feature_maps("sample_points", feature_maps);
  require(points.rank() == 3 && points.size(0) == std::ssize(sources) && points.size(2) == 2,
          "sample_points: expected points [{}, K, 2], but got {}", sources.size(), points.shape());
  for (const auto& [level, image] : sources) {
    require(level >= 0 && level < std::ssize(feature_maps) && image >= 0 &&
                image < feature_maps[0].size(0),
            "sample_points: there is no image {} in level {}", image, level);
  }
  kernels::BilinearSamplingInputs reads{.sources = sources, .points = points.detach().contiguous()};
  for (const Tensor& feature_map : feature_maps)
    reads.maps.push_back(feature_map.detach().contiguous());
  std::vector<Tensor> inputs = feature_maps;
  inputs.push_back(points);
  return record("sample_points", kernels::sample_bilinear(reads), inputs,
                [=](const Tensor& grad_output) {
                  const Tensor dy = grad_output.contiguous();
                  Gradients gradients(inputs.size());
                  for (Index i = 0; i < std::ssize(reads.maps); ++i) {
                    if (inputs[i].requires_grad())
                      gradients[i] = kernels::sample_bilinear_backward_data(reads, dy, i);
                  }
                  if (inputs.back().requires_grad())
                    gradients.back() = kernels::sample_bilinear_backward_points(reads, dy);
                  return gradients;
                });
}

Tensor sample_points(const std::vector<Tensor>& feature_maps, const Tensor& sources,
                     const Tensor& points) {
  require(sources.rank() == 2 && sources.size(1) == 2,
          "sample_points: expected sources [R, 2], but got {}", sources.shape());
  const Tensor dense = sources.contiguous();
  const auto rows = make_accessor<const Index, 2>(dense);
  std::vector<LevelImage> list(rows.extent(0));
  for (Index r = 0; r < rows.extent(0); ++r) list[r] = {rows[r, 0], rows[r, 1]};
  Tensor y = sample_points(feature_maps, list, points);
  if (!is_any_traced({sources, points}) && !is_any_traced(feature_maps)) return y;

  return trace_per_level(
      y, feature_maps, select(sources, 1, 0), points, [&](Index level, const Tensor& level_points) {
        // GridSample's coordinates span the feature map from -1 to 1. It takes the grid [1, R, K,
        // 2] in that order, so the permutation cancels the channels-first layout.
        const Tensor grid =
            unsqueeze((2 * level_points + 1) / get_spatial_size(feature_maps[level]) - 1, 0);
        const Tensor samples = Tensor::zeros(grid.shape().with(3, y.size(2)), y.dtype());
        return squeeze(
            trace_op(samples, "GridSample", {feature_maps[level], permute(grid, kChannelsFirst)},
                     {}, kChannelsFirst),
            0);
      });
}

/// After sampling, the convolution is a matrix product.
Tensor deform_conv_at(const std::vector<Tensor>& feature_maps, const Tensor& sources,
                      const Tensor& points, const Tensor& weight, const Tensor& bias,
                      Activation activation) {
  const Tensor samples = sample_points(feature_maps, sources, points);  // [R, K, C]
  require(weight.rank() == 4 && weight.size(0) * weight.size(1) == samples.size(1) &&
              weight.size(2) == samples.size(2),
          "deform_conv_at: weight {} does not fit {} sampling points of {} channels",
          weight.shape(), samples.size(1), samples.size(2));
  const Tensor matrix = reshape(weight, {-1, weight.size(3)});
  return linear(reshape(samples, {samples.size(0), matrix.size(0)}), matrix, bias, activation);
}

Tensor deform_conv2d(const Tensor& x, const Tensor& offsets, const Tensor& weight,
                     const Tensor& bias, const ConvOptions& options) {
  require(options.groups == 1, "deform_conv2d: expected one group, but got {}", options.groups);
  const kernels::ConvShape shape = get_conv_shape("deform_conv2d", x, weight, bias, options);
  const Shape expected = shape.y_shape().with(3, 2 * shape.kernel.area());
  require(offsets.shape() == expected, "deform_conv2d: the offsets are {}, but should be {}",
          offsets.shape(), expected);

  std::vector<Index> xy_order(expected[3]);
  for (Index i = 0; i < expected[3]; ++i) xy_order[i] = i ^ 1;
  const Tensor points = index_select(offsets, 3, xy_order) + make_regular_grid(shape, x.dtype());
  const Tensor images =
      floor_divide(arange(shape.batch * shape.output.area()), shape.output.area());
  const Tensor sources = stack({zeros_like(images), images}, 1);
  const Tensor y =
      deform_conv_at({x}, sources, reshape(points, {sources.size(0), shape.kernel.area(), 2}),
                     weight, bias, options.activation);
  return reshape(y, shape.y_shape());
}

}  // namespace falconet
