#include "falconet/models/yolo/presets.h"

#include "falconet/models/detection_limits.h"
#include "falconet/models/preset.h"
#include "falconet/models/yolo/yolo.h"

namespace falconet {
namespace {

Preset<YoloOptions> make_small_yolo_preset() {
  return {.input = {.image_size = 320},
          .model = {.trunk = {.name = "resnet18", .frozen_stages = 2},
                    .widths = {64, 96, 128},
                    .depth = 1,
                    .expansion = 1,
                    .negative_slope = 0,
                    .priors_per_cell = 1,
                    .loss = {.targets = {.scale_limits = {56, 128},
                                         .scale_overlap = 1.3,
                                         .center_radius = 1.5,
                                         .ignore_iou = 0.7},
                             .confidence = YoloLossOptions::Confidence::iou,
                             .box_loss_weight = 3},
                    .selection = {.min_score = 0.01, .nms_threshold = 0.6},
                    .voting = true},
          .recipe = get_strong_augmentation_defaults(),
          .from_scratch = merge_settings({{"train.lr", "0.004"}}, get_light_backbone_defaults())};
}

Preset<YoloOptions> make_paper_yolo_preset() {
  return {.input = {.image_size = 416, .square = true},
          .model = {.trunk = {.name = "darknet53"},
                    .selection = {.min_score = 0.01, .nms_threshold = 0.45}},
          .recipe = {{"train.lr", "0.0001"},
                     {"train.batch_size", "6"},
                     {"augment.min_scale", "0.7"},
                     {"augment.max_scale", "1.3"},
                     {"augment.shift", "0.1"},
                     {"augment.mixup", "0.5"},
                     {"augment.size_jitter", "0.25"}}};
}

Blueprint make_yolo_blueprint(std::string_view preset_name, Settings& settings) {
  Blueprint blueprint =
      (preset_name == "small" ? make_small_yolo_preset() : make_paper_yolo_preset())
          .resolve<Yolo>(settings);
  blueprint.shown_score = 0.3;
  if (preset_name == "small") blueprint.adapt = choose_input_size;
  add_dense_image_defaults(blueprint, settings);
  return blueprint;
}

}  // namespace

Family make_yolo_family() {
  return {
      .name = "yolo",
      .presets = {"small", "paper"},
      .blueprint = make_yolo_blueprint,
      .miniature = {{"input.size", "96"}, {"backbone.width", "0.0625"}, {"yolo.widths", "4,6,8"}},
      .demo = {{"yolo.scale_limits", "32,64"}}};
}

}  // namespace falconet
