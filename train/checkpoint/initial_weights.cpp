#include "falconet/train/checkpoint/initial_weights.h"

#include <regex>
#include <set>

#include "falconet/core/kernels/reduce.h"
#include "falconet/data/io/input.h"
#include "falconet/models/registry.h"
#include "falconet/train/inference/detector.h"

namespace falconet {
namespace {

/// torchvision's published COCO weights use legacy names for the FPN, RPN and mask head.
NamedTensors rename_legacy_weights(const NamedTensors& tensors) {
  const std::regex fpn(R"((backbone\.fpn\.\w+\.\d)\.(weight|bias))");
  const std::regex rpn(R"((rpn\.head\.conv)\.(weight|bias))");
  const std::regex mask(R"(roi_heads\.mask_head\.mask_fcn(\d)\.(weight|bias))");
  NamedTensors renamed;
  for (const auto& [name, tensor] : tensors) {
    std::smatch match;
    if (name.size() > 200) continue;  // Not a layer name, and std::regex could overflow the stack.
    if (std::regex_match(name, match, fpn)) {
      renamed[match.format("$1.0.$2")] = tensor;
    } else if (std::regex_match(name, match, rpn)) {
      renamed[match.format("$1.0.0.$2")] = tensor;
    } else if (std::regex_match(name, match, mask)) {
      renamed[fmt::format("roi_heads.mask_head.{}.0.{}", std::stoi(match[1]) - 1, match.str(2))] =
          tensor;
    } else {
      renamed[name] = tensor;
    }
  }
  return renamed;
}

/// Keeps the `settings` that the family `model` binds; Faster R-CNN binds most of Mask R-CNN's.
/// Returns none if a value is invalid for `model`: load_into() then reports the mismatch.
SettingTexts filter_settings_for_model(const std::string& model, SettingTexts settings) {
  settings["model"] = model;
  SettingTexts shared;
  try {
    Settings model_settings(settings);
    resolve_model(model_settings);
    for (const Settings::Entry& entry : model_settings.entries())
      shared.insert(settings.extract(entry.key));
  } catch (const SettingError&) {
    return {};
  }
  return shared;
}

/// The prefix of `name` up to its ResNet stage, such as "backbone.body.layer2.". Empty if it has
/// none.
std::string get_stage_prefix(const std::string& name) {
  static const std::regex stage(R"(^(.*\.)?layer\d+\.)");
  std::smatch match;
  return std::regex_search(name, match, stage) ? match.str() : "";
}

/// The name of a tensor of `file_tensors` that is in one of the stages of `module`, but that
/// `module` lacks. The stage then computes something else, as with the attention blocks of
/// SE-ResNet.
std::optional<std::string> find_unused_stage_tensor(const NamedTensors& file_tensors,
                                                    const Module& module) {
  std::set<std::string> names;
  std::set<std::string> stage_prefixes;
  for (const Parameter& tensor : module.tensors()) {
    names.insert(tensor.name);
    stage_prefixes.insert(get_stage_prefix(tensor.name));
  }
  stage_prefixes.erase("");
  for (const auto& [name, tensor] : file_tensors) {
    // Group norm has no running statistics, and no layer counts its batches.
    const bool is_statistic = name.ends_with(".running_mean") || name.ends_with(".running_var") ||
                              name.ends_with(".num_batches_tracked");
    if (!is_statistic && !names.contains(name) && stage_prefixes.contains(get_stage_prefix(name)))
      return name;
  }
  return std::nullopt;
}

}  // namespace

InitialWeights::InitialWeights(const Path& path)
    : path_(path), file_(read_safetensors(path)), backbone_(identify_backbone(file_.tensors)) {
  file_.tensors = rename_legacy_weights(file_.tensors);
  for (const auto& [name, tensor] : file_.tensors) {
    require(!is_floating_point(tensor.dtype()) || std::isfinite(kernels::sum_of_squares(tensor)),
            "{}: the weight {} is not finite", path.string(), name);
  }
}

SettingTexts InitialWeights::infer_settings(const SettingTexts& overrides) const {
  if (Detector::is_model_file(file_)) {
    SettingTexts settings = Detector::read_settings(file_, path_);
    Settings saved_settings(settings);
    for (const std::string& key : with_error_context(path_.string(), [&] {
                                    return resolve_model(saved_settings);
                                  }).not_inherited)
      settings.erase(key);
    const auto is_compatible = [&](const char* key) {
      return !overrides.contains(key) || overrides.at(key) == settings[key];
    };
    if (is_compatible("model") && is_compatible("preset")) return settings;
    if (is_compatible("preset"))
      return filter_settings_for_model(overrides.at("model"), std::move(settings));
  }
  return backbone_ ? SettingTexts{{"backbone.name", *backbone_}} : SettingTexts{};
}

void InitialWeights::load_into(Model& model, const std::string& backbone) const {
  // A ResNet-34 contains every weight of a ResNet-18, so names and shapes would still match.
  require(backbone_.value_or(backbone) == backbone,
          "{}: these weights are for the backbone {}, not {}", path_.string(),
          backbone_.value_or(""), backbone);
  const auto load_module = [&](Module& module) {
    const std::optional<std::string> unused_name = find_unused_stage_tensor(file_.tensors, module);
    require(!unused_name,
            "{}: these weights are for an unsupported variant of {}: the backbone has no tensor {}",
            path_.string(), backbone, unused_name.value_or(""));
    return module.load_matching_weights(file_.tensors);
  };
  std::vector<std::string> missing_names;
  if (file_.tensors.contains("conv1.weight")) {
    for (Module* trunk : model.trunks()) missing_names = load_module(*trunk);
  } else {
    missing_names = load_module(model);
    for (const std::string& prefix : model.class_layers()) {
      std::erase_if(missing_names,
                    [&](const std::string& name) { return name.starts_with(prefix); });
    }
  }
  if (missing_names.empty()) return;
  fail(
      "{}: the weights do not match this model: {} tensors are missing or have a different shape, "
      "such as {}; "
      "check --model, --preset and --backbone, or give --weights none",
      path_.string(), missing_names.size(), missing_names.front());
}

}  // namespace falconet
