// Point-set anchors for keypoints (Wei et al. 2020, sec. 3.1): mean poses that are scaled, rotated
// and tiled over every cell, and their matching with the ground truth.
#pragma once

#include "falconet/core/structures/batch.h"
#include "falconet/layers/detection/matcher.h"
#include "falconet/layers/detection/slot_grid.h"

namespace falconet {

/// `count` mean poses, by k-means. Each pose is first centered on its bounding box and divided by
/// that box's longer side. A keypoint that is never labeled lies at the center.
std::vector<Polygon> cluster_poses(std::span<const Pose> poses, int count, Index keypoint_count);

/// R anchors with K keypoints each, in input pixels.
struct PoseAnchors {
  Tensor levels;         ///< int64 [R]: the pyramid level that each anchor samples.
  Tensor batch_indices;  ///< int64 [R]
  Tensor centers;        ///< float64 [R, 1, 2]
  Tensor sizes;          ///< float64 [R, 1, 1]: the unit of the regression offsets.
  Tensor keypoints;      ///< float64 [R, K, 2]

  /// The anchors at int64 `indices`.
  PoseAnchors operator[](const Tensor& indices) const;
};

struct PoseAnchorOptions {
  std::vector<double> sizes{4, 5, 6};         ///< In strides.
  std::vector<double> rotations{-10, 0, 10};  ///< In degrees, clockwise.
};

/// The anchors of image 0: one for each prior of `grid`, whose cells must have one prior for each
/// mean pose, size and rotation. mean_poses: [poses, K, 2]
PoseAnchors make_pose_anchors(const SlotGrid& grid, const Tensor& mean_poses,
                              const PoseAnchorOptions& options);

struct PoseMatcherOptions {
  double positive_oks = 0.5;  ///< An anchor is positive above this OKS.
  int top_k = 9;              ///< This many top anchors of each object are also positive.
  double negative_oks = 0.4;  ///< An anchor is negative below this OKS, and otherwise ignored.
};

/// Matches the anchors of one image. An anchor whose center is in a crowd, or in an object with no
/// labeled keypoint, is not a negative.
std::vector<Match> match_poses(const PoseAnchors& anchors, std::span<const Object> ground_truth,
                               std::span<const double> oks_sigmas,
                               const PoseMatcherOptions& options);

}  // namespace falconet
