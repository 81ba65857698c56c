// Building blocks of the model families' presets.
#pragma once

#include "falconet/models/model.h"

namespace falconet {

/// A model's defaults: preprocessing (`input`), architecture options (`model`), training
/// hyperparameters (`recipe`), and overrides for training without pretrained weights
/// (`from_scratch`).
template <class Options>
struct Preset {
  Preprocessing input;
  Options model;
  SettingTexts recipe;
  SettingTexts from_scratch;

  /// Applies `settings` to `input` and `model`. `Network` must be constructible from (Options,
  /// categories, Random&).
  template <class Network>
  Blueprint resolve(Settings& settings) {
    bind(settings, input);
    model.bind(settings);
    return {.preprocessing = input,
            .recipe = recipe,
            .from_scratch = from_scratch,
            .build = [model_options = model](const std::vector<Category>& classes, Random& random) {
              return std::make_unique<Network>(model_options, classes, random);
            }};
  }
};

/// The union of `settings` and `defaults`; `settings` takes precedence.
inline SettingTexts merge_settings(SettingTexts settings, SettingTexts defaults) {
  settings.merge(defaults);
  return settings;
}

/// Muon, with a learning rate tuned for timm's ResNet-18, whose weights have ten times the typical
/// magnitude.
inline SettingTexts get_fine_tuning_defaults() {
  return {
      {"train.optimizer", "muon"}, {"train.lr", "0.003"}, {"train.backbone_weight_size", "0.2"}};
}

/// The fine-tuning defaults plus scale jitter, translation, color jitter and copy-paste, for runs
/// of a few minutes on a few hundred images.
inline SettingTexts get_strong_augmentation_defaults() {
  return merge_settings({{"augment.min_scale", "0.6"},
                         {"augment.max_scale", "1.4"},
                         {"augment.stretch", "0.15"},
                         {"augment.shift", "0.1"},
                         {"augment.colour", "0.7"},
                         {"augment.copy_paste", "0.7"},
                         {"augment.first_size", "0.7"},
                         {"augment.calm", "0.3"},
                         {"augment.balance", "0.6"}},
                        get_fine_tuning_defaults());
}

/// SGD with momentum and only flip augmentation, as in the papers and torchvision.
inline SettingTexts get_sgd_defaults(const char* batch_size, const char* learning_rate) {
  return {{"train.optimizer", "sgd"},
          {"train.batch_size", batch_size},
          {"train.lr", learning_rate},
          {"train.weight_decay", "0.0001"},
          {"train.average", "0"}};
}

/// Without pretrained weights, more steps of a smaller backbone reach a higher accuracy.
inline SettingTexts get_light_backbone_defaults() {
  return {{"backbone.name", "light"},
          {"backbone.frozen_stages", "0"},
          {"train.lr", "0.003"},
          {"train.weight_decay", "0.15"}};
}

/// The input size at which objects of the small classes span nearly three cells at stride 8. Capped
/// at 512 pixels for CPU cost, and at 1.5 times the image size to limit upscaling.
inline SettingTexts choose_input_size(const DatasetStatistics& statistics) {
  const double max_size = std::clamp(1.5 * statistics.median_image_size, 128.0, 512.0);
  const double size = std::min(std::max(22 / statistics.small_class_size, 320.0), max_size);
  return {{"input.size", std::to_string(32 * std::lround(size / 32))}};
}

}  // namespace falconet
