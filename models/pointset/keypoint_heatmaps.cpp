#include "falconet/models/pointset/keypoint_heatmaps.h"

#include <cmath>
#include <numeric>
#include <ranges>

#include "falconet/layers/detection/slot_grid.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/resampling.h"

namespace falconet {
namespace {

constexpr double kTargetStd = 0.6;          // In cells.
constexpr double kMinLogProbability = -15;  // Relative to the peak; a target is 0 below this.

/// -distance^2 / (2 std_dev^2) from `mean` to the center of each cell, in row-major order.
std::vector<double> compute_log_gaussian(Point mean, double std_dev, Size2d grid_size,
                                         double stride) {
  std::vector<double> values;
  values.reserve(grid_size.area());
  const double half_precision = 1 / (2 * std_dev * std_dev);
  for (Index row = 0; row < grid_size.y; ++row) {
    for (Index column = 0; column < grid_size.x; ++column) {
      const auto [x, y] = GridSlot{.row = row, .column = column, .stride = stride}.centre();
      values.push_back(-((x - mean.x) * (x - mean.x) + (y - mean.y) * (y - mean.y)) *
                       half_precision);
    }
  }
  return values;
}

/// A truncated Gaussian that sums to 1.
std::vector<double> make_heatmap_target(Point keypoint, Size2d grid_size, double stride) {
  std::vector<double> values =
      compute_log_gaussian(keypoint, kTargetStd * stride, grid_size, stride);
  const double peak = std::ranges::max(values);
  for (double& value : values)
    value = value - peak > kMinLogProbability ? std::exp(value - peak) : 0;
  const double total = std::reduce(values.begin(), values.end());
  for (double& value : values) value /= total;
  return values;
}

}  // namespace

Tensor KeypointHeatmaps::loss(const Batch& batch, NamedTensors& targets) const {
  const Size2d grid_size{logits.size(1), logits.size(2)};
  const double stride = std::ldexp(1, level);
  std::vector<Index> heatmap_indices;  // Of each labeled keypoint, among the N x K heatmaps.
  std::vector<double> log_priors, gt_heatmaps;
  for (const auto& [image, sample] : std::views::enumerate(batch.samples)) {
    for (const Object& object : sample.objects) {
      if (object.crowd) continue;
      // Other objects' keypoints share the heatmaps, and lie mostly outside this Gaussian.
      const double radius = std::max({object.box.width() / 2, object.box.height() / 2, stride});
      const std::vector<double> log_prior =
          compute_log_gaussian(object.box.centre(), radius, grid_size, stride);
      for (const auto& [k, keypoint] : std::views::enumerate(object.pose)) {
        if (!keypoint.is_labeled()) continue;
        heatmap_indices.push_back(image * logits.size(3) + k);
        log_priors.append_range(log_prior);
        gt_heatmaps.append_range(make_heatmap_target(keypoint.at, grid_size, stride));
      }
    }
  }
  const Tensor selected = index_select(
      reshape(permute(logits, {0, 3, 1, 2}), {-1, grid_size.area()}), 0, heatmap_indices);
  const Tensor prior = targets["heatmap_log_priors"] =
      Tensor::of(selected.shape(), log_priors, logits.dtype());
  const Tensor target = targets["heatmaps"] =
      Tensor::of(selected.shape(), gt_heatmaps, logits.dtype());
  targets["heatmap_indices"] = Tensor::from_indices(heatmap_indices);
  return -mean(sum(target * log_softmax(selected + prior), 1));
}

RefinedKeypoints KeypointHeatmaps::refine(const Tensor& keypoints, double radius) const {
  const DType dtype = logits.dtype();
  const double stride = std::ldexp(1, level);
  const PriorLocations cells = SlotGrid(Pyramid{{logits}, level}, 1).locate_all();
  const Tensor points = keypoints.to(dtype);
  const Tensor pose_sizes = max(max(points, 1) - min(points, 1), 1);
  const Tensor variances = reshape(square(maximum(radius * pose_sizes, stride / 2)), {-1, 1, 1});
  // For a keypoint p and a cell center c, -|c - p|^2 / 2 = p . c - |c|^2 / 2 - |p|^2 / 2. The last
  // term is the same for every cell, so the softmax cancels it, and the rest is one matrix product.
  const Tensor centers = cells.centers.to(dtype);
  const Tensor cell_terms =
      concatenate({centers, sum(square(centers), 1, KeepAxis::yes)}, 1);  // [cells, 3]
  const Tensor point_terms = pad(points, 2, 0, 1, -0.5) / variances;      // [R, K, 3]
  const Tensor scores = reshape(permute(logits, {0, 3, 1, 2}), {logits.size(3), -1}) +
                        matmul(point_terms, transpose(cell_terms));

  // The center of mass of the 3 x 3 cells around the peak gives sub-cell accuracy.
  const Tensor peaks = index_select(cells.cells, 0, argmax(scores, 2, KeepAxis::yes));
  const Tensor window = peaks + make_patch_offsets(3);  // [R, K, 9, 2]
  const Tensor grid_size = get_spatial_size(logits);
  const Tensor x = select(window, 3, 0), y = select(window, 3, 1);
  const Tensor width = select(grid_size, 0, 0), height = select(grid_size, 0, 1);
  const Tensor is_inside = (x >= 0) & (x < width) & (y >= 0) & (y < height);
  const Tensor weights = gather(softmax(scores, 2), 2, (y * width + x) * is_inside) * is_inside;
  const Tensor mass = sum(weights, 2, KeepAxis::yes);
  const Tensor mean_cell = stack({sum(weights * x, 2), sum(weights * y, 2)}, 2) / mass;
  return {(mean_cell + 0.5) * stride, mean(squeeze(mass, 2), 1)};
}

}  // namespace falconet
