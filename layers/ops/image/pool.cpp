#include "falconet/layers/ops/image/pool.h"

#include "falconet/core/tensor/accessor.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/resampling.h"
#include "falconet/layers/ops/reduction.h"

namespace falconet {
namespace {

using kernels::AxisWeights;
using kernels::Range;

std::vector<Range> get_axis_windows(Index size, Index kernel, Index stride, Index padding) {
  std::vector<Range> windows;
  for (Index start = -padding; start + kernel <= size + padding; start += stride) {
    windows.push_back({std::max<Index>(start, 0), std::min(start + kernel, size)});
  }
  return windows;
}

/// The windows of a pooling layer, clipped to the image.
kernels::PoolingBins get_pooling_windows(std::string_view op, const Tensor& x,
                                         const PoolOptions& options) {
  check_feature_maps(op, {x});
  const auto [kernel, optional_stride, padding] = options;
  const Size2d stride = optional_stride.value_or(kernel);
  require(
      std::min({kernel.y, kernel.x, stride.y, stride.x}) > 0 &&
          std::min(padding.y, padding.x) >= 0 && 2 * padding.y <= kernel.y &&
          2 * padding.x <= kernel.x,
      "{}: kernel {} x {} and stride {} x {} must be positive, and padding {} x {} at most half "
      "the kernel",
      op, kernel.y, kernel.x, stride.y, stride.x, padding.y, padding.x);
  kernels::PoolingBins bins{.rows = get_axis_windows(x.size(1), kernel.y, stride.y, padding.y),
                            .columns = get_axis_windows(x.size(2), kernel.x, stride.x, padding.x)};
  require(x.count() == 0 || (!bins.rows.empty() && !bins.columns.empty()),
          "{}: input {} is smaller than the {} x {} kernel", op, x.shape(), kernel.y, kernel.x);
  return bins;
}

/// One copy of `region` for each image of the batch.
template <class SourceRegion>
std::vector<SourceRegion> repeat_for_each_image(const Tensor& x, const SourceRegion& region) {
  std::vector<SourceRegion> regions(x.size(0), region);
  for (Index image = 0; image < x.size(0); ++image) regions[image].image = image;
  return regions;
}

/// Resizes with add_weights(weights, output index, input size, output size) along each axis.
template <class AddWeights>
Tensor resize(std::string_view op, const Tensor& x, Size2d size, AddWeights add_weights) {
  check_feature_maps(op, {x});
  require(std::min({size.y, size.x, x.size(1), x.size(2)}) > 0, "{}: cannot resize {} to {} x {}",
          op, x.shape(), size.y, size.x);
  const auto get_axis_weights = [&](Index input_size, Index output_size) {
    AxisWeights weights;
    for (Index i = 0; i < output_size; ++i, weights.finish_output())
      add_weights(weights, i, input_size, output_size);
    return weights;
  };
  const kernels::Footprint footprint{0, 0, get_axis_weights(x.size(1), size.y),
                                     get_axis_weights(x.size(2), size.x)};
  return record_resampling(op, {x}, repeat_for_each_image(x, footprint), size);
}

Tensor trace_pooling(std::string_view op_type, const Tensor& y, const Tensor& x,
                     const PoolOptions& options, graph::Attributes attributes = {}) {
  if (!is_traced(x)) return y;
  const auto [kernel, optional_stride, padding] = options;
  const Size2d stride = optional_stride.value_or(kernel);
  attributes.insert({{"kernel_shape", std::vector{kernel.y, kernel.x}},
                     {"strides", std::vector{stride.y, stride.x}},
                     {"pads", std::vector{padding.y, padding.x, padding.y, padding.x}}});
  return trace_op(y, op_type, {x}, attributes, kChannelsFirst);
}

/// Exports scale factors instead of the output size, so that the graph takes any input size. Only
/// integer factors are exact.
Tensor trace_resize(const Tensor& y, const Tensor& x, const char* mode, const char* coordinates) {
  if (!is_traced(x) || y.size(1) % x.size(1) != 0 || y.size(2) % x.size(2) != 0) return y;
  const auto get_scale = [&](int axis) { return 1.0 * y.size(axis) / x.size(axis); };
  return trace_op(
      y, "Resize", {x, Tensor(), Tensor::of({4}, {1, 1, get_scale(1), get_scale(2)})},
      {{"mode", mode}, {"coordinate_transformation_mode", coordinates}, {"nearest_mode", "floor"}},
      kChannelsFirst);
}

}  // namespace

Tensor max_pool2d(const Tensor& x, const PoolOptions& options) {
  const kernels::PoolingBins bins = get_pooling_windows("max_pool2d", x, options);
  const Tensor y = record_maxima("max_pool2d", {x}, repeat_for_each_image(x, bins),
                                 {std::ssize(bins.rows), std::ssize(bins.columns)});
  return trace_pooling("MaxPool", y, x, options);
}

Tensor avg_pool2d(const Tensor& x, const PoolOptions& options) {
  const auto get_average_weights = [](const std::vector<Range>& windows, Index kernel) {
    AxisWeights weights;
    for (const Range& window : windows) {
      for (Index i = window.begin; i < window.end; ++i)
        weights.add(i, 1 / static_cast<double>(kernel));
      weights.finish_output();
    }
    return weights;
  };
  const kernels::PoolingBins bins = get_pooling_windows("avg_pool2d", x, options);
  const kernels::Footprint footprint{0, 0, get_average_weights(bins.rows, options.kernel.y),
                                     get_average_weights(bins.columns, options.kernel.x)};
  const Tensor y = record_resampling("avg_pool2d", {x}, repeat_for_each_image(x, footprint),
                                     {footprint.rows.size(), footprint.columns.size()});
  return trace_pooling("AveragePool", y, x, options, {{"count_include_pad", Index{1}}});
}

Tensor global_avg_pool(const Tensor& x) {
  check_feature_maps("global_avg_pool", {x});
  return mean(reshape(x, {x.size(0), x.size(1) * x.size(2), x.size(3)}), 1);
}

Tensor upsample_nearest(const Tensor& x, Size2d size) {
  const Tensor y = resize("upsample_nearest", x, size,
                          [](AxisWeights& weights, Index i, Index input_size, Index output_size) {
                            weights.add(i * input_size / output_size, 1);
                          });
  return trace_resize(y, x, "nearest", "asymmetric");
}

Tensor upsample_bilinear(const Tensor& x, Size2d size) {
  const auto add_weights = [](AxisWeights& weights, double i, Index input_size,
                              double output_size) {
    weights.add_interpolated((i + 0.5) * static_cast<double>(input_size) / output_size - 0.5,
                             input_size);
  };
  return trace_resize(resize("upsample_bilinear", x, size, add_weights), x, "linear", "half_pixel");
}

Tensor gather_patches(const std::vector<Tensor>& feature_maps, const std::vector<LevelCell>& cells,
                      Index patch_size) {
  check_feature_maps("gather_patches", feature_maps);
  require(patch_size > 0 && patch_size % 2 == 1, "gather_patches: patch_size {} is not odd",
          patch_size);
  const auto get_patch_weights = [&](Index center, Index size) {
    AxisWeights weights;
    for (Index i = center - patch_size / 2; i <= center + patch_size / 2;
         ++i, weights.finish_output()) {
      if (Range{0, size}.contains(i)) weights.add(i, 1);
    }
    return weights;
  };
  std::vector<kernels::Footprint> footprints;
  for (const auto& [level, image, row, column] : cells) {
    require(Range{0, std::ssize(feature_maps)}.contains(level) &&
                Range{0, feature_maps[0].size(0)}.contains(image),
            "gather_patches: there is no image {} in level {}", image, level);
    footprints.push_back({level, image, get_patch_weights(row, feature_maps[level].size(1)),
                          get_patch_weights(column, feature_maps[level].size(2))});
  }
  return record_resampling("gather_patches", feature_maps, std::move(footprints), patch_size);
}

Tensor gather_patches(const std::vector<Tensor>& feature_maps, const Tensor& cells,
                      Index patch_size) {
  require(cells.rank() == 2 && cells.size(1) == 4,
          "gather_patches: expected cells [R, 4], but got {}", cells.shape());
  const Tensor dense = cells.contiguous();
  const auto rows = make_accessor<const Index, 2>(dense);
  std::vector<LevelCell> list(rows.extent(0));
  for (Index r = 0; r < rows.extent(0); ++r)
    list[r] = {rows[r, 0], rows[r, 1], rows[r, 2], rows[r, 3]};
  Tensor y = gather_patches(feature_maps, list, patch_size);
  if (!is_traced(cells) && !is_any_traced(feature_maps)) return y;
  const Tensor points =
      unsqueeze(flip(slice(cells, 1, 2, 4), 1), 1) + make_patch_offsets(patch_size);
  return trace_as(
      y,
      reshape(sample_points(feature_maps, slice(cells, 1, 0, 2), points.to(y.dtype())), y.shape()));
}

Tensor make_patch_offsets(Index patch_size) {
  const Tensor indices = arange(patch_size * patch_size);
  const Index radius = patch_size / 2;
  return stack({remainder(indices, patch_size), floor_divide(indices, patch_size)}, 1) - radius;
}

}  // namespace falconet
