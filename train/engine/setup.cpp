#include "falconet/train/engine/setup.h"

#include "falconet/core/base/quantile.h"
#include "falconet/core/kernels/reduce.h"
#include "falconet/data/datasets/checks.h"
#include "falconet/data/io/input.h"
#include "falconet/models/backbones/resnet.h"
#include "falconet/train/checkpoint/hub.h"
#include "falconet/train/checkpoint/initial_weights.h"

namespace falconet {
namespace {

/// A larger dataset needs more steps but fewer epochs. Training from scratch needs three times as
/// many.
double get_default_epochs(const Plan& plan, const Dataset& train) {
  return std::max(600 / std::sqrt(train.images.size()), 12.0) * (plan.weights == "none" ? 3 : 1);
}

/// The defaults of a run without a length: its epochs, and a cooldown after a plateau of a third.
SettingTexts get_run_length_defaults(const Plan& plan, const SettingLayers& overrides,
                                     const Dataset& train) {
  if (plan.length.is_specified()) return {};
  const double epochs = get_default_epochs(plan, train);
  SettingTexts defaults{{"train.epochs", fmt::format("{:.0f}", epochs)}};
  if (plan.max_evaluations == 0 || overrides.find("train.patience") != nullptr) return defaults;
  defaults["train.patience"] = fmt::format("{:.0f}", epochs / 3);
  if (overrides.find("train.cool_down") == nullptr) defaults["train.cool_down"] = "0.15";
  return defaults;
}

/// AdamW and Muon change each weight by about the learning rate, regardless of its magnitude. A
/// learning rate tuned for large pretrained weights would destroy small ones, so the backbone's is
/// scaled by min(1, median RMS of its convolution weights / backbone_reference_rms).
SettingTexts get_backbone_learning_rate_default(const Plan& plan, const SettingLayers& overrides,
                                                Model& model) {
  if (plan.backbone_reference_rms == 0 || plan.optimizer.kind == OptimizerKind::sgd ||
      overrides.find("train.backbone_lr_factor") != nullptr)
    return {};
  std::vector<double> rms_values;
  for (const Module* trunk : model.trunks()) {
    for (const auto& [name, weight] : trunk->parameters()) {
      if (weight.rank() == 4)
        rms_values.push_back(
            std::sqrt(kernels::sum_of_squares(weight) / static_cast<double>(weight.count())));
    }
  }
  if (rms_values.empty()) return {};
  const double scale = std::min(quantile(rms_values, 0.5) / plan.backbone_reference_rms, 1.0);
  return {{"train.backbone_lr_factor",
           fmt::format("{:.2g}", plan.backbone_learning_rate_factor * scale)}};
}

/// Replaces `auto` in train.weights. Returns a file path, a Hugging Face name or `none`.
std::string resolve_weights_name(const Plan& plan, SettingLayers& layers,
                                 TrainingObserver& observer) {
  if (plan.weights == "auto") {
    const std::string& backbone = plan.model.at("backbone.name");
    const std::optional<std::string> name = get_pretrained_weights_name(backbone);
    if (!name)
      observer.notice(fmt::format(
          "The backbone {} has no pretrained weights, so it is initialized randomly.", backbone));
    layers.overwrite(SettingSource::derived, "train.weights", name.value_or("none"));
  } else {
    layers.add(SettingSource::preset, {{"train.weights", plan.weights}});  // If no layer has it.
    make_paths_absolute(layers);
  }
  return layers.find("train.weights")->text;
}

void report_setup(const Plan& plan, const Dataset& train, TrainingObserver& observer) {
  const Preprocessing& preprocessing = plan.blueprint.preprocessing;
  observer.notice(fmt::format("Backbone: {}; initial weights: {}", plan.model.at("backbone.name"),
                              plan.weights == "none" ? "random" : plan.weights));
  observer.notice(fmt::format("Image size: {}", preprocessing.image_size));
  if (const auto streams = plan.model.find("input.streams"); streams != plan.model.end())
    observer.notice("Streams: " + streams->second);
  if (preprocessing.crop != 0) {
    observer.notice(
        fmt::format("The input is a center crop of {:.0f} % of the shorter side; "
                    "--set input.crop=0 uses the full image.",
                    100 * preprocessing.crop));
  }
  if (const auto problems = find_small_objects(train, preprocessing); !problems.empty()) {
    observer.notice(fmt::format(
        "warning: {}: {}. Images with such objects: {}; `falconet data check` lists them.",
        problems[0].file.string(), problems[0].message, problems.size()));
  }
  if (plan.blueprint.labels == Task::keypoints &&
      !get_flip_indices(get_shared_skeleton(train.categories).names))
    observer.notice("No keypoints are named as a left/right pair, so flipping is disabled.");
}

}  // namespace

Setup set_up(const Plan& requested_plan, const Splits& data, TrainingObserver& observer,
             int world_size) {
  const DatasetStatistics statistics = compute_dataset_statistics(data);
  const std::string& family = requested_plan.model.at("model");
  SettingLayers layers = get_launch_layers(requested_plan, world_size);

  // Report missing annotations before a download.
  SettingLayers layers_without_weights = layers;
  add_dataset_layer(layers_without_weights, statistics);
  require_labels(data.train, resolve_blueprint(layers_without_weights).labels, family);

  std::optional<InitialWeights> weights;
  Clock::duration download_time{};
  if (const std::string name = resolve_weights_name(requested_plan, layers, observer);
      name != "none") {
    const Clock::time_point start = Clock::now();
    const auto progress = [&](Index bytes, Index total) { observer.downloading(bytes, total); };
    const RetryPolicy retry_policy{
        .on_retry = [&](const std::string& message) { observer.notice("warning: " + message); }};
    const Path path = !is_file(name) && is_hub_name(name)
                          ? fetch_weights(name, progress, retry_policy)
                          : Path(name);
    download_time = Clock::now() - start;
    weights.emplace(path);
    layers.add(SettingSource::initial_weights, weights->infer_settings(layers.get_texts()));
  }
  add_dataset_layer(layers, statistics);  // After the weights, which can select the preset.

  Plan plan(layers);
  require_labels(data.train, plan.blueprint.labels, family);
  plan.apply_defaults(SettingSource::dataset, get_run_length_defaults(plan, layers, data.train));

  Detector detector(plan.model, data.train.categories, plan.seed);
  detector.model().fit_to(statistics);
  if (weights) {
    weights->load_into(detector.model(), plan.model.at("backbone.name"));
    plan.apply_defaults(SettingSource::initial_weights,
                        get_backbone_learning_rate_default(plan, layers, detector.model()));
  }
  report_setup(plan, data.train, observer);
  return {plan, std::move(detector), download_time};
}

SettingLayers get_launch_layers(const Plan& plan, int world_size) {
  SettingLayers layers = plan.get_layers();
  make_paths_absolute(layers);
  // Rounding must not turn an invalid count into a valid one.
  if (plan.batches_per_step > 0 && plan.batches_per_step % world_size != 0) {
    layers.overwrite(SettingSource::derived, "train.accumulate",
                     std::to_string(round_up(plan.batches_per_step, world_size)));
  }
  return layers;
}

std::string format_short_run_notice(const Plan& plan, const Dataset& train, Index step_count) {
  const double epochs = plan.convert_steps_to_epochs(step_count, train.images.size());
  const double default_epochs = get_default_epochs(plan, train);
  // A dataset in memory is usually synthetic, so its size says nothing about the epochs needed.
  if (epochs >= default_epochs / 4 || plan.data.empty()) return "";
  return fmt::format("The run lasted {:.1f} epochs, and the default for this dataset is {:.0f}.",
                     epochs, default_epochs);
}

}  // namespace falconet
