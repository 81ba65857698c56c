// One stage of pose estimation: it classifies pose anchors and regresses their keypoints. Its
// features are shape-indexed: a deformable convolution samples them at the anchor's keypoints, so
// it sees where a wrist would be, and not only the center.
#pragma once

#include "falconet/core/base/settings.h"
#include "falconet/layers/detection/pose_anchors.h"
#include "falconet/layers/modules/layers.h"

namespace falconet {

/// Where a stage samples its features.
enum class SamplingPoints {
  center,         ///< The 3 x 3 cells around the anchor's center, as in a regular convolution.
  extremities,    ///< The nose or head, elbows, wrists, knees and ankles, or else all keypoints.
  all_keypoints,  ///< All keypoints.
};

struct PoseHeadOptions {
  SamplingPoints sampling_points = SamplingPoints::extremities;
  int class_width = 256;
  int shape_width = 256;
  PoseMatcherOptions matcher;

  void bind(Settings& settings, const std::string& prefix);
};

class PoseHead : public Module {
 public:
  PoseHead(const PoseHeadOptions& options, Index channels, Index class_count,
           const Skeleton& skeleton, Random& random);

  /// The class logits: [R, classes].
  Tensor classify(const Pyramid& features, const PoseAnchors& anchors) const;
  /// The keypoint offsets, in anchor sizes: [R, K, 2].
  Tensor regress(const Pyramid& features, const PoseAnchors& anchors) const;

 private:
  /// output(relu(deformable convolution + linear(anchor geometry))). All anchors share the weights,
  /// so the second term conditions the layer on the anchor.
  class Branch : public Module {
   public:
    Branch(Index point_count, Index channels, Index keypoint_count, Index width, Index outputs,
           Random& random);

    Linear deformable, geometry, output;
  };

  Tensor forward(const Branch& branch, const Pyramid& features, const PoseAnchors& anchors) const;
  Index count_sampling_points() const;

  std::vector<Index> sampled_keypoints_;  ///< Empty to sample around the center.
  Index keypoint_count_;
  Branch classifier_, regressor_;
};

}  // namespace falconet
