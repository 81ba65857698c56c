#include "falconet/models/pointset/presets.h"

#include "falconet/models/detection_limits.h"
#include "falconet/models/pointset/point_set_net.h"
#include "falconet/models/pointset/point_set_pose_net.h"
#include "falconet/models/preset.h"

namespace falconet {
namespace {

/// Contours are traced on masks of this size, so their cost does not grow with the object.
constexpr int kContourMaskSize = 56;

BackboneOptions make_small_backbone_options() {
  return {.trunk = {.name = "resnet18", .frozen_stages = 2},
          .first_level = 3,
          .fpn_channels = 64,
          .fpn_norm = NormKind::batch};
}

/// The point-set losses have no per-instance weights, so class balancing is disabled.
SettingTexts get_unweighted_defaults() {
  return merge_settings({{"augment.balance", "0"}}, get_strong_augmentation_defaults());
}

Preset<PointSetNetOptions> make_small_pointset_preset() {
  return {.input = {.image_size = 320},
          .model = {.retina = {.backbone = make_small_backbone_options(),
                               .extra_levels = 1,
                               .tower_depth = 1},
                    .anchor_sizes = {3, 3.78, 4.76},
                    .matcher = {.positive_iou = 0.55,
                                .negative_iou = 0.4,
                                .allow_low_quality_matches = true},
                    .points = 60,
                    .contour_loss_weight = 0.2,
                    .contour = {.convolutions = 3},
                    .selection = {.pre_nms_top_k = 300}},
          .recipe = get_unweighted_defaults(),
          .from_scratch = get_light_backbone_defaults()};
}

Preset<PointSetNetOptions> make_paper_pointset_preset() {
  return {.input = {.image_size = 800, .fit = FitSide::shorter},
          .recipe = get_sgd_defaults("2", "0.00125")};
}

Blueprint make_pointset_blueprint(std::string_view preset_name, Settings& settings) {
  Preset<PointSetNetOptions> preset =
      preset_name == "small" ? make_small_pointset_preset() : make_paper_pointset_preset();
  Blueprint blueprint = preset.resolve<PointSetNet>(settings);
  blueprint.labels = preset.model.masks ? Task::masks : Task::boxes;
  blueprint.mini_mask_size = preset_name == "small" ? kContourMaskSize : 0;
  blueprint.shown_score = 0.4;
  // The other weights remain usable on a dataset without masks.
  if (preset.model.masks) blueprint.not_inherited = {"shape.masks"};
  blueprint.adapt = [is_small = preset_name == "small"](const DatasetStatistics& statistics) {
    return merge_settings({{"shape.masks", statistics.has_masks ? "true" : "false"}},
                          is_small ? choose_input_size(statistics) : SettingTexts());
  };
  add_dense_image_defaults(blueprint, settings);
  return blueprint;
}

Preset<PointSetPoseNetOptions> make_small_pose_preset() {
  return {.input = {.image_size = 224},
          .model = {.retina = {.backbone = make_small_backbone_options(),
                               .extra_levels = 0,
                               .tower_depth = 1},
                    .mean_poses = 6,
                    .anchors = {.sizes = {4.5}, .rotations = {0}},
                    .first_anchor_level = 4,
                    .first = {.class_width = 32, .shape_width = 256},
                    .refinement_stage_count = 1,
                    .poses_per_stage = 16,
                    .refine_on_finest = true,
                    .refinement = {.sampling_points = SamplingPoints::all_keypoints,
                                   .class_width = 64,
                                   .shape_width = 256,
                                   .matcher = {.positive_oks = 0.5, .negative_oks = 0.4}},
                    .heatmap_loss_weight = 2,
                    .heatmap_radius = 0.25},
          .recipe = merge_settings({{"train.batch_size", "8"},
                                    {"augment.rotation", "30"},
                                    {"augment.min_scale", "0.75"},
                                    {"augment.max_scale", "1.25"},
                                    {"augment.stretch", "0.1"},
                                    {"augment.first_size", "1"},
                                    {"train.lr", "0.004"}},
                                   get_unweighted_defaults()),
          .from_scratch = get_light_backbone_defaults()};
}

Preset<PointSetPoseNetOptions> make_paper_pose_preset() {
  return {.input = {.image_size = 512},
          .recipe = {{"train.batch_size", "1"}, {"train.lr", "0.0001"}}};
}

/// The input size at which a typical person spans 16 cells of the finest feature map, enough to
/// resolve the keypoints.
SettingTexts choose_pose_input_size(const DatasetStatistics& statistics) {
  const double size = std::clamp(128 / statistics.object_size, 128.0, 384.0);
  return {{"input.size", std::to_string(32 * std::lround(size / 32))}};
}

Blueprint make_pose_blueprint(std::string_view preset_name, Settings& settings) {
  Blueprint blueprint =
      (preset_name == "small" ? make_small_pose_preset() : make_paper_pose_preset())
          .resolve<PointSetPoseNet>(settings);
  blueprint.labels = Task::keypoints;
  blueprint.shown_score = 0.3;
  if (preset_name == "small") blueprint.adapt = choose_pose_input_size;
  add_dense_image_defaults(blueprint, settings);
  return blueprint;
}

SettingTexts get_tiny_pointset_settings() {
  return {{"input.size", "96"},
          {"backbone.width", "0.0625"},
          {"fpn.channels", "8"},
          {"towers.depth", "1"}};
}

}  // namespace

Family make_pointset_family() {
  return {
      .name = "pointset",
      .presets = {"small", "paper"},
      .blueprint = make_pointset_blueprint,
      .miniature = merge_settings({{"contour.width", "4"}, {"contour.regions", "2"}},
                                  get_tiny_pointset_settings()),
      .demo = {{"backbone.last_level", "4"}, {"fpn.extra_levels", "0"}, {"fpn.channels", "48"}}};
}

Family make_pointset_pose_family() {
  return {
      .name = "pointset-pose",
      .presets = {"small", "paper"},
      .blueprint = make_pose_blueprint,
      .miniature = merge_settings({{"pose.class_width", "4"},
                                   {"pose.shape_width", "6"},
                                   {"refine.class_width", "4"},
                                   {"refine.shape_width", "6"},
                                   {"refine.poses", "8"},
                                   {"anchors.first_level", "4"}},
                                  get_tiny_pointset_settings()),
      .demo = {{"backbone.last_level", "4"}, {"anchors.poses", "3"}, {"augment.rotation", "0"}}};
}

}  // namespace falconet
