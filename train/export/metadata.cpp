#include "falconet/train/export/metadata.h"

#include <nlohmann/json.hpp>

#include "falconet/models/registry.h"

namespace falconet {
namespace {

using Json = nlohmann::ordered_json;

/// Settings that affect an R-CNN's inference, and for which torchvision has no constructor
/// argument.
constexpr std::array kFixedInTorchvision{"detect.voting",
                                         "mask.rescore",
                                         "backbone.width",
                                         "backbone.first_level",
                                         "backbone.last_level",
                                         "fpn.channels",
                                         "fpn.norm",
                                         "rpn.extra_level",
                                         "rpn.channels",
                                         "rpn.anchor_placement",
                                         "rpn.min_side",
                                         "roi.method",
                                         "roi.samples",
                                         "roi.canonical_side",
                                         "roi.level_rounding",
                                         "box.pool_size",
                                         "box.width",
                                         "detect.best_class_only",
                                         "mask.pool_size",
                                         "mask.width",
                                         "mask.convolutions",
                                         "mask.norm"};

std::string dump_json(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void require_torchvision(const Json& settings) {
  const std::string model = settings.at("model");
  const std::string preset = settings.at("preset");
  require(
      preset == "torchvision",
      "only an R-CNN that was trained with --preset torchvision can go to torchvision, and this "
      "is {} with the preset {}; --to onnx takes any model",
      model, preset);
  Settings preset_settings({{"model", model}, {"preset", preset}});
  resolve_model(preset_settings);
  const Json defaults = Json::parse(preset_settings.json());
  for (const char* key : kFixedInTorchvision) {
    if (!defaults.contains(key)) continue;
    require(settings.at(key) == defaults.at(key),
            "it has {}={}, where torchvision has {}; --to onnx takes any model", key,
            settings.at(key).dump(), defaults.at(key).dump());
  }
  const std::string backbone = settings.at("backbone.name");
  require((backbone.starts_with("resnet") || backbone == "resnext50") &&
              settings.at("backbone.norm") != "group",
          "torchvision has no {} backbone with {} norm; --to onnx takes any model", backbone,
          settings.at("backbone.norm").get<std::string>());
}

}  // namespace

std::map<std::string, std::string> make_onnx_metadata(const Detector& detector) {
  Json classes = Json::array();
  for (const auto& [id, name, skeleton] : detector.categories()) {
    classes.push_back({{"id", id}, {"name", name}});
    if (!skeleton.empty())
      classes.back().update({{"joints", skeleton.names}, {"limbs", skeleton.edges}});
  }
  const Json settings = Json::parse(detector.settings().json());
  const Preprocessing& input = detector.blueprint().preprocessing;
  const Json preprocessing{{"size", input.image_size},
                           {"fit", input.square ? Json("longer") : settings.at("input.fit")},
                           {"max_aspect", input.max_aspect},
                           {"square", input.square},
                           {"crop", input.crop},
                           {"streams", settings.value("input.streams", Json("rgb"))},
                           {"reduce_jpeg", input.decoding.reduce_jpeg},
                           {"stretch_16_bit", input.decoding.stretch_16_bit},
                           {"blend_alpha", input.decoding.blend_alpha},
                           {"mean", Preprocessing::kMean},
                           {"deviation", Preprocessing::kStd},
                           {"multiple", Preprocessing::kSizeMultiple}};
  return {{"classes", dump_json(classes)},
          {"preprocessing", dump_json(preprocessing)},
          {"shown_score", dump_json(detector.shown_score())},
          {"settings", dump_json(settings)}};
}

std::string make_torchvision_arguments(const Detector& detector) {
  const Json settings = Json::parse(detector.settings().json());
  require_torchvision(settings);

  constexpr std::ptrdiff_t kLevels = 5;
  const Json& anchor_sizes = settings.at("rpn.anchor_sides");
  const std::ptrdiff_t per_level = std::ssize(anchor_sizes) / kLevels;
  Json sizes = Json::array();
  for (auto first = anchor_sizes.begin(); first != anchor_sizes.end(); first += per_level)
    sizes.push_back(Json::array_t(first, first + per_level));

  const std::string backbone = settings.at("backbone.name");
  const Preprocessing& input = detector.blueprint().preprocessing;
  const bool fits_longer_side = input.square || input.fit == FitSide::longer;
  return dump_json(
      {{"class", settings.at("model") == "mask-rcnn" ? "MaskRCNN" : "FasterRCNN"},
       {"backbone", backbone == "resnext50" ? "resnext50_32x4d" : backbone},
       {"anchors",
        {{"sizes", sizes},
         {"aspect_ratios", Json::array_t(kLevels, settings.at("rpn.anchor_ratios"))}}},
       {"arguments",
        {{"num_classes", 1 + detector.categories().size()},
         {"min_size", input.image_size},
         {"max_size", std::lround(input.image_size * (fits_longer_side ? 1 : input.max_aspect))},
         {"rpn_pre_nms_top_n_test", settings.at("rpn.test_before_nms")},
         {"rpn_post_nms_top_n_test", settings.at("rpn.test_after_nms")},
         {"rpn_nms_thresh", settings.at("rpn.nms_iou")},
         {"box_score_thresh", settings.at("detect.min_score")},
         {"box_nms_thresh", settings.at("detect.nms_iou")},
         {"box_detections_per_img", settings.at("detect.max_detections")}}}});
}

}  // namespace falconet
