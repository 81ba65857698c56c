// The configuration of a training run, resolved from layers of settings.
#pragma once

#include "falconet/core/runtime/precision.h"
#include "falconet/data/loader/loader.h"
#include "falconet/models/model.h"
#include "falconet/train/engine/training_options.h"

namespace falconet {

/// A model's settings and the TrainingOptions.
///
/// Changing a field of the TrainingOptions is equivalent to passing that setting to the
/// constructor: train() validates the value, records it in config.json, and gives it precedence
/// over every default. Assigning the value that a field already has is not a change, except for an
/// Overridable; with() fixes any setting at its current value.
class Plan final : public TrainingOptions {
  // Declared first, because `blueprint` and `model` are initialized from settings_.
  SettingLayers input_layers_;  ///< The constructor's argument.
  Settings settings_;           ///< The input layers, the default layers, and every entry.
  SettingTexts bound_values_;   ///< The fields as last bound; a difference is a change.

 public:
  /// `settings` must contain `model`. Throws SettingError for an unknown key or an invalid value.
  explicit Plan(const SettingTexts& settings);
  /// Adds the layers `preset`, `from_scratch` and `derived` to `layers`, and resolves them.
  explicit Plan(SettingLayers layers);
  Plan(const Plan&) = default;
  Plan& operator=(const Plan& other) noexcept;

  /// A copy with `overrides` applied. This is how to change a setting of the model.
  Plan with(const SettingTexts& overrides) const;
  /// A copy with the model's dataset-dependent defaults. Throws if the training split lacks the
  /// annotations that the model needs.
  Plan adapted_to(const Splits& splits) const;

  /// The constructor's layers and the changed fields. They resolve to this plan again.
  SettingLayers get_layers() const;
  /// Every setting with its value and its source, as config.json lists them.
  Settings get_settings() const;
  /// Overwrites TrainingOptions with defaults that can be computed only from a resolved plan.
  void apply_defaults(SettingSource source, const SettingTexts& defaults);

  Splits read_data() const;
  /// Reads the training and validation splits as one dataset, for cross-validation.
  Dataset read_all_data() const;
  LoaderOptions make_loader_options() const;
  /// The precision of training steps on this CPU. Evaluation always uses float32.
  Precision get_precision() const;
  Index get_images_per_step() const { return Index{batch_size} * batches_per_step; }
  double convert_steps_to_epochs(Index step_count, size_t image_count) const {
    return static_cast<double>(step_count * get_images_per_step()) /
           static_cast<double>(image_count);
  }

  const Blueprint blueprint;
  const SettingTexts model;  ///< The settings of the model only, as Detector takes them.

 private:
  SettingTexts get_changed_fields() const;
};

/// The blueprint of the model that `layers` describe. Cheaper than a Plan, and does not validate
/// the other settings.
Blueprint resolve_blueprint(const SettingLayers& layers);

/// Adds the model's `dataset` layer.
void add_dataset_layer(SettingLayers& layers, const DatasetStatistics& statistics);

/// Makes the paths of the datasets and the initial weights independent of the working directory.
void make_paths_absolute(SettingLayers& layers);

}  // namespace falconet
