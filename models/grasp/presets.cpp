#include "falconet/models/grasp/presets.h"

#include "falconet/models/grasp/grasp_net.h"
#include "falconet/models/preset.h"

namespace falconet {
namespace {

Preset<GraspOptions> make_small_grasp_preset() {
  return {.input = {.image_size = 160},
          .model = {.trunk = {.name = "resnet18", .frozen_stages = 1},
                    .first_level = 3,
                    .width = 256,
                    .targets = {.head = GraspHead::anchors,
                                .confidence = ConfidenceTarget::success,
                                .center_radius = 1.5},
                    .ranking_weight = 1,
                    .consensus = true},
          // Label quality limits grasp accuracy, so a faster optimizer brings no gain.
          .recipe = merge_settings({{"train.optimizer", "adamw"},
                                    {"train.lr", "0.001"},
                                    {"train.batch_size", "8"},
                                    {"augment.vertical_flip", "0.5"},
                                    {"augment.rotation", "180"},
                                    {"augment.min_scale", "0.8"},
                                    {"augment.max_scale", "1.25"},
                                    {"augment.shift", "0.1"},
                                    {"augment.colour", "0.5"}},
                                   get_fine_tuning_defaults()),
          .from_scratch = get_light_backbone_defaults()};
}

SettingTexts adapt_small_grasp_preset(const DatasetStatistics& statistics) {
  return {{"input.streams", statistics.has_depth ? "rgb,normals" : "rgb"},
          {"input.crop", fmt::format("{}", statistics.enclosing_crop)}};
}

Preset<GraspOptions> make_paper_grasp_preset() {
  return {
      .input = {.image_size = 320,
                .crop = 2.0 / 3,
                .streams = {Stream::rgb, Stream::depth, Stream::cloud_color}},
      .model = {.trunk = {.name = "resnext101"}},
      .recipe = {
          {"train.lr", "0.0005"}, {"train.head_only", "0.3"}, {"augment.vertical_flip", "0.5"}}};
}

SettingTexts adapt_paper_grasp_preset(const DatasetStatistics& statistics) {
  SettingTexts settings;
  if (!statistics.has_clouds)
    settings.emplace("input.streams", statistics.has_depth ? "rgb,depth,normals" : "rgb");
  // The paper's center crop assumes that the objects are in the middle of a larger image.
  if (statistics.enclosing_crop == 0) settings.emplace("input.crop", "0");
  return settings;
}

void bind_grasp_input(Settings& settings, Preprocessing& input) {
  settings.bind("input.crop", input.crop, {0, 1},
                "Center crop size as a fraction of the shorter image side; 0 disables cropping");
  settings.bind("input.streams", input.streams, {"rgb", "depth", "cloud_colour", "normals", "rgd"},
                "Input modalities, each with its own backbone");
}

Blueprint make_grasp_blueprint(std::string_view preset_name, Settings& settings) {
  Preset<GraspOptions> preset =
      preset_name == "small" ? make_small_grasp_preset() : make_paper_grasp_preset();
  bind(settings, preset.input);
  bind_grasp_input(settings, preset.input);
  preset.model.bind(settings);
  return {.preprocessing = preset.input,
          .labels = Task::grasps,
          .shown_score = 0.2,
          .recipe = preset.recipe,
          .from_scratch = preset.from_scratch,
          .adapt = preset_name == "small" ? adapt_small_grasp_preset : adapt_paper_grasp_preset,
          .not_inherited = {"input.crop"},
          .build = [options = preset.model, streams = preset.input.streams](const auto&,
                                                                            Random& random) {
            return std::make_unique<GraspNet>(options, streams, random);
          }};
}

}  // namespace

Family make_grasp_family() {
  return {.name = "grasp",
          .presets = {"small", "paper"},
          .blueprint = make_grasp_blueprint,
          .miniature = {{"input.size", "64"},
                        {"input.streams", "rgb,depth,normals"},
                        {"backbone.width", "0.0625"},
                        {"grasp.width", "8"}}};
}

}  // namespace falconet
