#include "falconet/layers/ops/image/resampling.h"

#include <optional>

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops.h"

namespace falconet {
namespace {

std::vector<Tensor> make_contiguous(std::vector<Tensor> feature_maps) {
  for (Tensor& feature_map : feature_maps) feature_map = feature_map.detach().contiguous();
  return feature_maps;
}

/// A backward function that calls gradient(dy, index, shape) for each map that needs it.
template <class Gradient>
Backward make_per_level_backward(const std::vector<Tensor>& feature_maps, Gradient gradient) {
  std::vector<std::optional<Shape>> shapes;
  shapes.reserve(feature_maps.size());
  for (const Tensor& feature_map : feature_maps) {
    shapes.push_back(feature_map.requires_grad() ? std::optional(feature_map.shape())
                                                 : std::nullopt);
  }
  return [shapes, gradient = std::move(gradient)](const Tensor& grad_output) {
    const Tensor dy = grad_output.contiguous();
    Gradients gradients(shapes.size());
    for (Index i = 0; i < std::ssize(shapes); ++i) {
      if (shapes[i]) gradients[i] = gradient(dy, i, *shapes[i]);
    }
    return gradients;
  };
}

}  // namespace

void check_feature_maps(std::string_view op, const std::vector<Tensor>& feature_maps) {
  require(!feature_maps.empty(), "{}: there are no feature maps", op);
  for (const Tensor& feature_map : feature_maps) {
    require(feature_map.rank() == 4, "{}: expected [N, H, W, C], but got {}", op,
            feature_map.shape());
    require(feature_map.size(0) == feature_maps[0].size(0) &&
                feature_map.size(3) == feature_maps[0].size(3) &&
                feature_map.dtype() == feature_maps[0].dtype(),
            "{}: maps {} and {} differ in batch size, channels or dtype", op,
            feature_maps[0].shape(), feature_map.shape());
  }
}

Tensor record_resampling(std::string_view op, const std::vector<Tensor>& feature_maps,
                         std::vector<kernels::Footprint> footprints, Size2d size) {
  const ProfileScope profile_scope(op);
  const Tensor y = kernels::resample(make_contiguous(feature_maps), footprints, size);
  auto gradient = [regions = std::move(footprints)](const Tensor& dy, Index level,
                                                    const Shape& shape) {
    return kernels::resample_backward(dy, regions, level, shape);
  };
  return record(op, y, feature_maps, make_per_level_backward(feature_maps, std::move(gradient)));
}

Tensor record_maxima(std::string_view op, const std::vector<Tensor>& feature_maps,
                     std::vector<kernels::PoolingBins> bins, Size2d size) {
  const ProfileScope profile_scope(op);
  const kernels::MaxPoolResult maxima =
      kernels::max_pool_bins(make_contiguous(feature_maps), bins, size);
  auto gradient = [regions = std::move(bins), argmax = maxima.argmax](const Tensor& dy, Index level,
                                                                      const Shape& shape) {
    return kernels::max_pool_bins_backward(dy, *argmax, regions, level, shape);
  };
  return record(op, maxima.values, feature_maps,
                make_per_level_backward(feature_maps, std::move(gradient)));
}

Tensor get_spatial_size(const Tensor& feature_map) {
  return stack({get_size(feature_map, 2), get_size(feature_map, 1)}, 0);
}

Tensor trace_per_level(
    const Tensor& result, const std::vector<Tensor>& feature_maps, const Tensor& levels,
    const Tensor& coordinates,
    const std::function<Tensor(Index level, const Tensor& coordinates)>& trace_level) {
  if (feature_maps[0].size(0) != 1) return result;  // Left without a symbolic.
  if (feature_maps.size() == 1) return trace_as(result, trace_level(0, coordinates));
  std::vector<Tensor> row_indices;
  std::vector<Tensor> outputs;
  for (Index level = 0; level < std::ssize(feature_maps); ++level) {
    row_indices.push_back(flatnonzero(eq(levels, level)));
    outputs.push_back(trace_level(level, index_select(coordinates, 0, row_indices.back())));
  }
  return trace_as(result,
                  index_select(concatenate(outputs, 0), 0, argsort(concatenate(row_indices, 0))));
}

}  // namespace falconet
