#include "falconet/models/pointset/pose_head.h"

#include <numeric>

#include "falconet/core/base/text.h"
#include "falconet/layers/detection/selection.h"
#include "falconet/layers/ops.h"

namespace falconet {
namespace {

constexpr Index kKernelSize = 3;
// These scale the anchor geometry to about zero mean and unit variance.
constexpr double kTypicalSizeInCells = 5;
constexpr double kKeypointScale = 4;

std::vector<Index> select_sampled_keypoints(SamplingPoints points, const Skeleton& skeleton) {
  if (points == SamplingPoints::center) return {};
  std::vector<Index> all(skeleton.names.size());
  std::ranges::iota(all, 0);
  std::vector<Index> extremities = all;
  std::erase_if(extremities, [&](Index k) {
    const std::string name = to_lower(skeleton.names[k]);
    return std::ranges::none_of(std::array{"nose", "head", "elbow", "wrist", "knee", "ankle"},
                                [&](const char* part) { return name.contains(part); });
  });
  return points == SamplingPoints::extremities && 2 * extremities.size() >= all.size() ? extremities
                                                                                       : all;
}

}  // namespace

void PoseHeadOptions::bind(Settings& settings, const std::string& prefix) {
  settings.bind(prefix + ".taps", sampling_points, {"centre", "limbs", "joints"},
                "Sampling points of the stage's deformable convolutions");
  settings.bind(prefix + ".class_width", class_width, {1, 4096},
                "Width of the stage's classification branch");
  settings.bind(prefix + ".shape_width", shape_width, {1, 4096},
                "Width of the stage's keypoint regression branch");
  settings.bind(prefix + ".positive_oks", matcher.positive_oks, {0, 1},
                "Anchors above this OKS are positive");
  settings.bind(prefix + ".best", matcher.top_k, {0, 1000},
                "Top anchors per object that are positive at any OKS");
  settings.bind(prefix + ".negative_oks", matcher.negative_oks, {0, 1},
                "Anchors below this OKS are negative");
}

PoseHead::Branch::Branch(Index point_count, Index channels, Index keypoint_count, Index width,
                         Index outputs, Random& random)
    : deformable({{point_count, 1, channels}, width}, random),
      geometry({{2 * keypoint_count + 1}, width}, random),
      output({.inputs = {width}, .outputs = outputs, .deviation = 0.001}, random) {
  add_module("deformable", deformable);
  add_module("shape", geometry);
  add_module("output", output);
}

PoseHead::PoseHead(const PoseHeadOptions& options, Index channels, Index class_count,
                   const Skeleton& skeleton, Random& random)
    : sampled_keypoints_(select_sampled_keypoints(options.sampling_points, skeleton)),
      keypoint_count_(std::ssize(skeleton.names)),
      classifier_(count_sampling_points(), channels, keypoint_count_, options.class_width,
                  class_count, random),
      regressor_(count_sampling_points(), channels, keypoint_count_, options.shape_width,
                 2 * keypoint_count_, random) {
  classifier_.output.bias.copy_from(Tensor::full({}, kRareLogit));
  add_module("class", classifier_);
  add_module("shape", regressor_);
}

Index PoseHead::count_sampling_points() const {
  return sampled_keypoints_.empty() ? kKernelSize * kKernelSize : std::ssize(sampled_keypoints_);
}

Tensor PoseHead::forward(const Branch& branch, const Pyramid& features,
                         const PoseAnchors& anchors) const {
  std::vector<double> level_strides(features.maps.size());
  for (Index level = 0; level < std::ssize(level_strides); ++level)
    level_strides[level] = features.stride(level);
  const Tensor strides =
      index_select(Tensor::of({std::ssize(level_strides), 1, 1}, level_strides, DType::float64), 0,
                   anchors.levels);

  // In cells of each anchor's level, where cell i is at coordinate i.
  const Tensor points =
      sampled_keypoints_.empty()
          ? anchors.centers / strides - 0.5 + make_patch_offsets(kKernelSize)
          : index_select(anchors.keypoints, 1, sampled_keypoints_) / strides - 0.5;
  const Tensor sampled =
      deform_conv_at(features.maps, stack({anchors.levels, anchors.batch_indices}, 1),
                     points.to(dtype()), branch.deformable.weight, branch.deformable.bias);

  // [R, 2 K + 1]: the keypoints relative to the center, and the log of the size in cells.
  const Tensor geometry =
      concatenate({reshape(kKeypointScale * (anchors.keypoints - anchors.centers) / anchors.sizes,
                           {-1, 2 * keypoint_count_}),
                   squeeze(log(anchors.sizes / strides / kTypicalSizeInCells), 2)},
                  1);
  return branch.output(relu(sampled + branch.geometry(geometry.to(dtype()))));
}

Tensor PoseHead::classify(const Pyramid& features, const PoseAnchors& anchors) const {
  return forward(classifier_, features, anchors);
}

Tensor PoseHead::regress(const Pyramid& features, const PoseAnchors& anchors) const {
  return reshape(forward(regressor_, features, anchors), {-1, keypoint_count_, 2});
}

}  // namespace falconet
