#include "falconet/models/pointset/point_set_pose_net.h"

#include <ranges>

#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"
#include "falconet/models/parallel_map.h"
#include "falconet/models/pointset/offsets.h"

namespace falconet {
namespace {

/// [R, K, 2] -> [R, 4]
Tensor compute_keypoint_boxes(const Tensor& keypoints) {
  return concatenate({min(keypoints, 1), max(keypoints, 1)}, 1);
}

/// The object areas [R] that scale the OKS between two predictions, from their keypoints' boxes.
Tensor estimate_areas(const Tensor& boxes) {
  constexpr double kAreaOverBoxArea = 0.6;
  constexpr double kMinAspectRatio = 0.3;  // A body seen from the side is wider than its keypoints.
  const Tensor sizes = get_box_sizes(boxes);
  const Tensor longer = max(sizes, 1);
  return kAreaOverBoxArea * longer * maximum(min(sizes, 1), kMinAspectRatio * longer);
}

}  // namespace

void PointSetPoseNetOptions::bind(Settings& settings) {
  retina.bind(settings);
  settings.bind("anchors.poses", mean_poses, {1, 256},
                "Number of mean poses, found by k-means on the training set");
  settings.bind("anchors.sizes", anchors.sizes, {0.5, 64},
                "Longer sides of the pose anchors, in strides of their level");
  settings.bind("anchors.rotations", anchors.rotations, {-180, 180},
                "Rotations of the pose anchors, in degrees");
  settings.bind("anchors.first_level", first_anchor_level, {2, 8},
                "Finest pyramid level that has anchors");
  require_setting(first_anchor_level <= retina.backbone.last_level + retina.extra_levels,
                  "setting anchors.first_level: the pyramid has no level {}", first_anchor_level);
  settings.bind("anchors.start", start, {"pose", "centre"},
                "Origin of the first stage's keypoint offsets");
  first.bind(settings, "pose");
  settings.bind("pose.gain", keypoint_loss_weight, {0, 1000}, "Weight of the keypoint losses");
  settings.bind("refine.stages", refinement_stage_count, {0, 8}, "Number of refinement stages");
  settings.bind("refine.poses", poses_per_stage, {1, 1e4},
                "Top poses per image that a refinement stage receives");
  settings.bind("refine.on_finest", refine_on_finest,
                "Refinement stages sample the finest level instead of the anchor's level");
  refinement.bind(settings, "refine");
  settings.bind("maps.gain", heatmap_loss_weight, {0, 100},
                "Weight of the keypoint heatmap loss; 0 disables the heatmaps");
  settings.bind(
      "maps.snap", heatmap_radius, {0, 10},
      "Radius, in pose sizes, within which keypoints move to heatmap peaks; 0 disables this");
  selection.bind(settings);
}

PointSetPoseNet::PointSetPoseNet(const PointSetPoseNetOptions& options,
                                 const std::vector<Category>& classes, Random& random)
    : options_(options),
      class_count_(std::ssize(classes)),
      skeleton_(get_shared_skeleton(classes)),
      mean_poses_(Tensor::zeros({options.mean_poses, std::ssize(skeleton_.names), 2})),
      backbone_(options.retina, random),
      class_tower_(backbone_.channels(), options.retina.tower_depth, random),
      shape_tower_(backbone_.channels(), options.retina.tower_depth, random) {
  require(!skeleton_.empty(), "a pose model needs a class with keypoints");
  add_buffer("mean_poses", mean_poses_);
  add_module("backbone", backbone_);
  add_module("class_tower", class_tower_);
  add_module("shape_tower", shape_tower_);
  for (int i = 0; i <= options.refinement_stage_count; ++i) {
    stages_.emplace_back(i == 0 ? options.first : options.refinement, backbone_.channels(),
                         class_count_, skeleton_, random);
  }
  add_module("stages", stages_);
  if (options.heatmap_loss_weight == 0) return;
  const Conv2d::Options conv{.inputs = backbone_.channels(),
                             .outputs = mean_poses_.size(1),
                             .bias = false,
                             .deviation = 0.01};
  add_module("joint_maps", heatmap_head_.emplace(conv, random));
}

void PointSetPoseNet::fit_to(const DatasetStatistics& statistics) {
  const std::vector<Polygon> poses =
      cluster_poses(statistics.poses, options_.mean_poses, mean_poses_.size(1));
  for (const auto& [i, pose] : std::views::enumerate(poses))
    select(mean_poses_, 0, i).copy_from(to_tensor(pose));
}

PointSetPoseNet::Features PointSetPoseNet::extract_features(const Tensor& pixels) const {
  const Pyramid pyramid = backbone_(pixels);
  return {class_tower_(pyramid), shape_tower_(pyramid)};
}

KeypointHeatmaps PointSetPoseNet::predict_heatmaps(const Features& features) const {
  return {heatmap_head_.value()(features.regression.maps[0]), features.regression.first_level};
}

PoseAnchors PointSetPoseNet::tile_anchors(const Pyramid& features) const {
  const int skipped_levels = std::max(options_.first_anchor_level - features.first_level, 0);
  const Pyramid coarse{{features.maps.begin() + skipped_levels, features.maps.end()},
                       features.first_level + skipped_levels};
  const Index anchors_per_cell = mean_poses_.size(0) * std::ssize(options_.anchors.sizes) *
                                 std::ssize(options_.anchors.rotations);
  PoseAnchors anchors =
      make_pose_anchors(SlotGrid(coarse, anchors_per_cell), mean_poses_, options_.anchors);
  anchors.levels = anchors.levels + skipped_levels;
  return anchors;
}

PoseAnchors PointSetPoseNet::get_regression_origins(PoseAnchors anchors) const {
  if (options_.start == PointSetPoseNetOptions::Start::center)
    anchors.keypoints = zeros_like(anchors.keypoints) + anchors.centers;
  return anchors;
}

PoseAnchors PointSetPoseNet::regress_poses(Index stage, const Features& features,
                                           PoseAnchors anchors) const {
  const NoGrad no_grad;
  const Tensor offsets = stages_[stage].regress(features.regression, anchors).to(DType::float64);
  anchors.keypoints = anchors.keypoints + offsets * anchors.sizes;
  const Tensor boxes = compute_keypoint_boxes(anchors.keypoints);
  anchors.centers = unsqueeze(get_top_left(boxes) + get_box_sizes(boxes) / 2, 1);
  if (options_.refine_on_finest) anchors.levels = zeros_like(anchors.levels);
  return anchors;
}

struct PointSetPoseNet::StageTargets {
  Index stage;
  PoseAnchors anchors;  ///< Of the whole batch, ordered by image.
  ClassTargets classes;
  std::vector<Index> positive_indices;  ///< Into `anchors`.
  OffsetTargets keypoints;              ///< For the positives.
};

PointSetPoseNet::StageTargets PointSetPoseNet::make_first_targets(const Features& features,
                                                                  const Batch& batch) const {
  const PoseAnchors tiled = tile_anchors(features.classification);
  const Index anchor_count = tiled.levels.count();
  const Tensor indices = arange(anchor_count * std::ssize(batch.samples));
  PoseAnchors anchors = tiled[remainder(indices, anchor_count)];
  anchors.batch_indices = floor_divide(indices, anchor_count);
  return make_targets(0, anchors, batch);
}

/// In training, a stage also passes on its positives, so that the next stage has positives before
/// the scores are accurate.
PointSetPoseNet::StageTargets PointSetPoseNet::make_next_targets(const StageTargets& previous,
                                                                 const Tensor& previous_logits,
                                                                 const Features& features,
                                                                 const Batch& batch) const {
  const std::vector<Index> batch_indices = previous.anchors.batch_indices.indices();
  std::vector<std::vector<Index>> indices_by_image(batch.samples.size());
  std::vector<int> ranks(batch.samples.size());
  for (const Index i :
       argsort(max(previous_logits.detach(), 1), 0, SortOrder::descending).indices()) {
    if (ranks[batch_indices[i]]++ < options_.poses_per_stage ||
        std::ranges::binary_search(previous.positive_indices, i))
      indices_by_image[batch_indices[i]].push_back(i);
  }
  const Tensor indices =
      Tensor::from_indices(std::ranges::to<std::vector>(indices_by_image | std::views::join));
  return make_targets(previous.stage + 1,
                      regress_poses(previous.stage, features, previous.anchors[indices]), batch);
}

PointSetPoseNet::StageTargets PointSetPoseNet::make_targets(Index stage, const PoseAnchors& anchors,
                                                            const Batch& batch) const {
  const PoseMatcherOptions& matcher = (stage == 0 ? options_.first : options_.refinement).matcher;
  const auto matches = parallel_map(batch.samples, [&](Index image) {
    return match_poses(anchors[flatnonzero(eq(anchors.batch_indices, image))],
                       batch.samples[image].objects, skeleton_.oks_sigmas, matcher);
  });

  StageTargets targets{stage, stage == 0 ? get_regression_origins(anchors) : anchors,
                       ClassTargets(class_count_)};
  std::vector<const Object*> ground_truth;  // Of each positive.
  Index index = 0;
  for (const auto& [sample, image_matches] : std::views::zip(batch.samples, matches)) {
    for (const Match& match : image_matches) {
      targets.classes.add(match, sample.objects);
      if (match.kind == Match::Kind::positive) {
        targets.positive_indices.push_back(index);
        ground_truth.push_back(&sample.objects[match.object]);
      }
      ++index;
    }
  }
  const PoseAnchors positives = targets.anchors[Tensor::from_indices(targets.positive_indices)];
  for (const auto& [points, size, object] :
       std::views::zip(to_polygons(positives.keypoints), positives.sizes.values(), ground_truth)) {
    for (const auto& [point, keypoint] : std::views::zip(points, object->pose))
      targets.keypoints.add(
          point, keypoint.is_labeled() ? std::optional(keypoint.at) : std::nullopt, {size, size});
  }
  return targets;
}

Losses PointSetPoseNet::loss(const Batch& batch, Sampling& sampling) const {
  const Features features = extract_features(batch.pixels);
  Losses losses;
  const StageTargets* previous = nullptr;
  Tensor logits;
  for (const auto& [stage, head] : std::views::enumerate(stages_)) {
    // A refinement stage's anchors depend on the predictions, but no gradient flows through them.
    const StageTargets& targets = sampling.once([&](const Random&) {
      return previous == nullptr ? make_first_targets(features, batch)
                                 : make_next_targets(*previous, logits, features, batch);
    });
    const Tensor positive_indices = Tensor::from_indices(targets.positive_indices);
    logits = head.classify(features.classification, targets.anchors);
    const Tensor offsets = head.regress(features.regression, targets.anchors[positive_indices]);

    const std::string suffix = stage == 0 ? "" : fmt::format("_{}", stage + 1);
    const std::string prefix = fmt::format("stage{}_", stage);
    const double coordinate_count = std::max<double>(2 * targets.keypoints.valid_count(), 1);
    losses.terms.push_back(
        {"class" + suffix, targets.classes.compute_loss(logits, prefix + "class", losses.targets)});
    losses.terms.push_back(
        {"joints" + suffix,
         options_.keypoint_loss_weight *
             targets.keypoints.compute_loss(offsets, prefix + "keypoint", losses.targets) /
             coordinate_count});
    losses.positives += positive_indices.count();
    losses.targets.insert({{prefix + "positive_indices", positive_indices},
                           {prefix + "anchor_levels", targets.anchors.levels},
                           {prefix + "anchor_batch_indices", targets.anchors.batch_indices},
                           {prefix + "anchor_centers", targets.anchors.centers},
                           {prefix + "anchor_sizes", targets.anchors.sizes},
                           {prefix + "anchor_keypoints", targets.anchors.keypoints}});
    previous = &targets;
  }
  if (heatmap_head_)
    losses.terms.push_back(
        {"joint_maps",
         options_.heatmap_loss_weight * predict_heatmaps(features).loss(batch, losses.targets)});
  return losses;
}

Instances PointSetPoseNet::detect_image(const ImageInput& input) const {
  const Features features = extract_features(input.pixels);
  const SelectionOptions& selection = options_.selection;
  const SelectionOptions between_stages{.min_score = 0, .pre_nms_top_k = options_.poses_per_stage};
  PoseAnchors poses = get_regression_origins(tile_anchors(features.classification));
  Candidates candidates;
  for (const auto& [stage, head] : std::views::enumerate(stages_)) {
    candidates =
        best_candidates(sigmoid(head.classify(features.classification, poses)),
                        stage == options_.refinement_stage_count ? selection : between_stages);
    poses = regress_poses(stage, features, poses[candidates.prior_indices]);
  }

  Instances detections{
      .scores = candidates.scores, .labels = candidates.labels, .keypoints = poses.keypoints};
  if (heatmap_head_ && options_.heatmap_radius > 0) {
    const auto [keypoints, confidences] =
        predict_heatmaps(features).refine(poses.keypoints, options_.heatmap_radius);
    detections.keypoints = keypoints;
    detections.scores = sqrt(detections.scores * confidences);
  }
  const Tensor boxes = compute_keypoint_boxes(detections.keypoints);
  detections.boxes = clip_boxes(boxes, input.size);
  return detections[oks_nms(detections.keypoints, estimate_areas(boxes), detections.scores,
                            detections.labels, skeleton_.oks_sigmas,
                            {selection.nms_threshold, selection.max_detections})];
}

}  // namespace falconet
