#include "falconet/models/rcnn/presets.h"

#include "falconet/models/detection_limits.h"
#include "falconet/models/preset.h"
#include "falconet/models/rcnn/rcnn.h"

namespace falconet {
namespace {

/// Tuned for accuracy per CPU minute of training.
Preset<RcnnOptions> make_small_rcnn_preset() {
  return {.input = {.image_size = 320},
          .model = {.backbone = {.trunk = {.name = "resnet18", .frozen_stages = 2},
                                 .first_level = 3,
                                 .fpn_channels = 64,
                                 .fpn_norm = NormKind::batch},
                    .extra_rpn_level = false,
                    .rpn = {.channels = 64,
                            .anchor_sizes = {16, 32, 56, 88, 136, 208},
                            .matcher = {.positive_iou = 0.6,
                                        .negative_iou = 0.3,
                                        .allow_low_quality_matches = true},
                            .sampler = {.count = 128, .positive_fraction = 0.5},
                            .training = {.pre_nms_top_k = 200, .post_nms_top_k = 200},
                            .inference = {.pre_nms_top_k = 300, .post_nms_top_k = 200}},
                    .roi_heads = {.sampler = {.count = 64, .positive_fraction = 0.5},
                                  .sampling_ratio = 2,
                                  .levels = {.canonical_size = 448}},
                    .box = {.width = 256,
                            .smooth_l1_beta = 1.0 / 9,
                            .iou_scores = true,
                            .min_score = 0.02,
                            .voting = true},
                    .mask = {{.width = 64,
                              .convolutions = 4,
                              .norm = NormKind::batch,
                              .targets = MaskTargets::averaged,
                              .max_rois = 6,
                              .loss_weight = 3,
                              .rescore = true}}},
          .recipe = get_strong_augmentation_defaults(),
          .from_scratch = get_light_backbone_defaults()};
}

/// Masks benefit from a stride-4 feature map, which costs a tenth of the step time.
Preset<RcnnOptions> make_small_mask_rcnn_preset() {
  Preset<RcnnOptions> preset = make_small_rcnn_preset();
  preset.model.backbone.first_level = 2;
  preset.model.rpn.anchor_sizes = {12, 20, 32, 48, 72, 108, 160, 240};
  return preset;
}

/// torchvision's FasterRCNN and MaskRCNN, layer for layer, on a ResNet-18.
Preset<RcnnOptions> make_torchvision_preset() {
  return {.input = {.image_size = 320, .square = true},
          .model = {.rpn = {.anchor_sizes = {16, 32, 64, 128, 256},
                            .anchor_placement = AnchorPlacement::corner,
                            .training = {.pre_nms_top_k = 1000, .post_nms_top_k = 500},
                            .inference = {.pre_nms_top_k = 1000, .post_nms_top_k = 300}},
                    .roi_heads = {.method = RoiMethod::unaligned,
                                  .sampling_ratio = 2,
                                  .levels = {.rounding = LevelMapper::Rounding::down}},
                    .box = {.smooth_l1_beta = 1.0 / 9},
                    .mask = {{.targets = MaskTargets::averaged}}},
          .recipe = get_sgd_defaults("4", "0.01")};
}

Preset<RcnnOptions> make_paper_faster_rcnn_preset() {
  return {.input = {.image_size = 600, .fit = FitSide::shorter},
          .model = {.backbone = {.trunk = {.name = "resnet50"}, .first_level = 4, .last_level = 4},
                    .extra_rpn_level = false,
                    .rpn = {.channels = 512,
                            .anchor_sizes = {128, 256, 512},
                            .training = {.pre_nms_top_k = 12000, .post_nms_top_k = 2000},
                            .inference = {.pre_nms_top_k = 6000, .post_nms_top_k = 300},
                            .min_size = 16},
                    .roi_heads = {.method = RoiMethod::max_pool},
                    .box = {.width = 4096}},
          .recipe = get_sgd_defaults("1", "0.001")};
}

Preset<RcnnOptions> make_paper_mask_rcnn_preset() {
  return {.input = {.image_size = 1024, .square = true},
          .model = {.backbone = {.trunk = {.name = "resnet101"}},
                    .rpn = {.channels = 512},
                    .roi_heads = {.sampler = {.count = 200,
                                              .positive_fraction = 1.0 / 3,
                                              .keep_ratio = true}},
                    .box = {.best_class_only = true},
                    .mask = {{.mini_mask_size = 56}}},
          .recipe = get_sgd_defaults("1", "0.001")};
}

Blueprint make_faster_rcnn_blueprint(std::string_view preset_name, Settings& settings) {
  Preset<RcnnOptions> preset = preset_name == "small"   ? make_small_rcnn_preset()
                               : preset_name == "paper" ? make_paper_faster_rcnn_preset()
                                                        : make_torchvision_preset();
  preset.model.mask.reset();
  Blueprint blueprint = preset.resolve<Rcnn>(settings);
  if (preset_name == "small") blueprint.adapt = choose_input_size;
  add_dense_image_defaults(blueprint, settings);
  return blueprint;
}

Blueprint make_mask_rcnn_blueprint(std::string_view preset_name, Settings& settings) {
  Preset<RcnnOptions> preset = preset_name == "small"   ? make_small_mask_rcnn_preset()
                               : preset_name == "paper" ? make_paper_mask_rcnn_preset()
                                                        : make_torchvision_preset();
  Blueprint blueprint = preset.resolve<Rcnn>(settings);
  blueprint.labels = Task::masks;
  if (preset_name == "small") blueprint.adapt = choose_input_size;
  blueprint.mini_mask_size = preset.model.mask.value().mini_mask_size;
  add_dense_image_defaults(blueprint, settings);
  return blueprint;
}

}  // namespace

Family make_faster_rcnn_family() {
  return {.name = "faster-rcnn",
          .presets = {"small", "paper", "torchvision"},
          .blueprint = make_faster_rcnn_blueprint,
          .miniature = {{"input.size", "96"},
                        {"backbone.width", "0.0625"},
                        {"fpn.channels", "8"},
                        {"rpn.channels", "8"},
                        {"rpn.samples", "32"},
                        {"rpn.min_side", "0"},
                        {"box.width", "16"},
                        {"regions.samples", "12"}},
          .demo = {{"backbone.first_level", "3"},
                   {"backbone.last_level", "4"},
                   {"rpn.anchor_sides", "20,32,48,72"},
                   {"rpn.samples", "48"},
                   {"regions.samples", "20"}}};
}

Family make_mask_rcnn_family() {
  Family family = make_faster_rcnn_family();
  family.name = "mask-rcnn";
  family.blueprint = make_mask_rcnn_blueprint;
  family.miniature.emplace("mask.width", "4");
  family.demo.insert({{"mask.max_regions", "2"}, {"mask.width", "48"}, {"mask.convolutions", "3"}});
  return family;
}

}  // namespace falconet
