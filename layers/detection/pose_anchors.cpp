#include "falconet/layers/detection/pose_anchors.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "falconet/core/structures/tensor_conversion.h"
#include "falconet/layers/ops.h"

namespace falconet {
namespace {

constexpr int kKMeansIterations = 30;

/// Skips a pose that has no extent, or fewer than half of the maximum number of labeled keypoints.
std::vector<Pose> normalize_poses(std::span<const Pose> poses) {
  const auto count_labeled = [](const Pose& pose) {
    return std::ranges::count_if(pose, &Keypoint::is_labeled);
  };
  Index max_labeled = 0;
  for (const Pose& pose : poses) max_labeled = std::max<Index>(max_labeled, count_labeled(pose));
  std::vector<Pose> normalized;
  for (const Pose& pose : poses) {
    const Box bounds = get_keypoint_bounds(pose);
    const double size = std::max(bounds.width(), bounds.height());
    if (size == 0 || 2 * count_labeled(pose) < max_labeled) continue;
    for (Keypoint& keypoint : normalized.emplace_back(pose)) {
      keypoint.at = {(keypoint.at.x - bounds.centre().x) / size,
                     (keypoint.at.y - bounds.centre().y) / size};
    }
  }
  return normalized;
}

double compute_squared_distance(const Pose& pose, const Polygon& centroid) {
  double total = 0;
  for (const auto& [keypoint, point] : std::views::zip(pose, centroid)) {
    const Point offset{keypoint.at.x - point.x, keypoint.at.y - point.y};
    if (keypoint.is_labeled()) total += offset.x * offset.x + offset.y * offset.y;
  }
  return total;
}

/// Sets each point of `centroid` to its mean over the poses in which it is labeled.
void update_centroid(Polygon& centroid, const std::vector<const Pose*>& poses) {
  for (auto&& [k, point] : std::views::enumerate(centroid)) {
    Point total;
    int count = 0;
    for (const Pose* pose : poses) {
      if (!(*pose)[k].is_labeled()) continue;
      total = {total.x + (*pose)[k].at.x, total.y + (*pose)[k].at.y};
      ++count;
    }
    if (count > 0) point = {total.x / count, total.y / count};
  }
}

}  // namespace

std::vector<Polygon> cluster_poses(std::span<const Pose> poses, int count, Index keypoint_count) {
  const std::vector<Pose> normalized = normalize_poses(poses);
  std::vector<Polygon> centroids(count, Polygon(keypoint_count));
  if (normalized.empty()) return centroids;
  for (int k = 0; k < count; ++k)
    update_centroid(centroids[k], {&normalized[k * normalized.size() / count]});
  for (int iteration = 0; iteration < kKMeansIterations; ++iteration) {
    std::vector<std::vector<const Pose*>> clusters(count);
    for (const Pose& pose : normalized) {
      const auto get_distance = [&](const Polygon& centroid) {
        return compute_squared_distance(pose, centroid);
      };
      clusters[std::ranges::min_element(centroids, {}, get_distance) - centroids.begin()].push_back(
          &pose);
    }
    for (int k = 0; k < count; ++k) update_centroid(centroids[k], clusters[k]);
  }
  return centroids;
}

PoseAnchors PoseAnchors::operator[](const Tensor& indices) const {
  const auto select_rows = [&](const Tensor& field) { return index_select(field, 0, indices); };
  return {select_rows(levels), select_rows(batch_indices), select_rows(centers), select_rows(sizes),
          select_rows(keypoints)};
}

PoseAnchors make_pose_anchors(const SlotGrid& grid, const Tensor& mean_poses,
                              const PoseAnchorOptions& options) {
  // The anchors of one cell, centered on the origin, in strides.
  std::vector<double> sizes;
  std::vector<double> keypoints;
  for (const Polygon& pose : to_polygons(mean_poses)) {
    for (const double size : options.sizes) {
      for (const double degrees : options.rotations) {
        const double cos = size * std::cos(to_radians(degrees));
        const double sin = size * std::sin(to_radians(degrees));
        sizes.push_back(size);
        for (const auto& [x, y] : pose)
          keypoints.insert(keypoints.end(), {x * cos - y * sin, x * sin + y * cos});
      }
    }
  }
  require(std::ssize(sizes) == grid.per_cell(),
          "make_pose_anchors: {} anchors per cell do not fit {} priors", sizes.size(),
          grid.per_cell());

  const PriorLocations priors = grid.locate_all();
  const auto tile = [&](const Shape& shape, const std::vector<double>& values) {
    return index_select(Tensor::of(shape, values, DType::float64), 0, priors.indices_in_cell) *
           unsqueeze(priors.strides, 1);
  };
  const Tensor centers = unsqueeze(priors.centers, 1);
  return {.levels = priors.levels,
          .batch_indices = zeros_like(priors.levels),
          .centers = centers,
          .sizes = tile({grid.per_cell(), 1, 1}, sizes),
          .keypoints = centers + tile(mean_poses.shape().with(0, grid.per_cell()), keypoints)};
}

std::vector<Match> match_poses(const PoseAnchors& anchors, std::span<const Object> ground_truth,
                               std::span<const double> oks_sigmas,
                               const PoseMatcherOptions& options) {
  const std::vector<Pose> poses = to_poses(anchors.keypoints);
  const Polygon centers = to_polygons(transpose(anchors.centers, 0, 1)).front();
  std::vector<Match> matches(poses.size());
  std::vector<double> matched_oks(poses.size(), -1);
  const auto ignore = [&](size_t i) {
    if (matches[i].kind == Match::Kind::negative) matches[i].kind = Match::Kind::ignored;
  };
  for (const auto& [object_index, object] : std::views::enumerate(ground_truth)) {
    if (object.crowd || std::ranges::none_of(object.pose, &Keypoint::is_labeled)) {
      for (const auto& [i, center] : std::views::enumerate(centers)) {
        if (object.box.contains(center)) ignore(i);
      }
      continue;
    }
    std::vector<double> similarities;
    similarities.reserve(poses.size());
    for (const Pose& pose : poses)
      similarities.push_back(oks(object.pose, pose, object.area, oks_sigmas));
    const auto assign = [&](size_t i) {
      if (similarities[i] <= matched_oks[i]) return;
      matched_oks[i] = similarities[i];
      matches[i] = {Match::Kind::positive, static_cast<int>(object_index)};
    };
    for (size_t i = 0; i < poses.size(); ++i) {
      if (similarities[i] >= options.negative_oks) ignore(i);
      if (similarities[i] > options.positive_oks) assign(i);
    }
    for (const Index i : kernels::select_top_k<double>(similarities, options.top_k)) {
      if (similarities[i] > 0) assign(i);
    }
  }
  return matches;
}

}  // namespace falconet
