#include "falconet/train/engine/plan.h"

#include "falconet/data/io/input.h"
#include "falconet/models/registry.h"
#include "falconet/train/engine/dataset_statistics.h"

namespace falconet {
namespace {

/// The `from_scratch` layer can change the architecture, so it must precede resolve_model().
Settings make_model_settings(SettingLayers layers) {
  const SettingLayers::Value* weights = layers.find("train.weights");
  if (weights != nullptr && weights->text == "none") {
    Settings preset_settings(layers);
    layers.add(SettingSource::from_scratch, resolve_model(preset_settings).from_scratch);
  }
  return Settings(std::move(layers));
}

SettingTexts get_derived_defaults(const TrainingOptions& options, const Settings& settings) {
  SettingTexts defaults;
  // With one or two images, batch statistics leak the rest of the batch, unlike at inference.
  if (options.batch_size <= 2) defaults["train.fixed_statistics"] = "0.3";
  // Early stopping needs an evaluation after every epoch.
  if (options.early_stopping.patience > 0)
    defaults["train.evaluations"] = std::to_string(TrainingOptions::kMaxEvaluations);
  std::erase_if(defaults, [&](const auto& item) {
    return settings.get_entry(item.first).source != SettingSource::built_in;
  });
  return defaults;
}

struct SerializedOptions {
  SettingTexts values;
  std::vector<std::string> assigned_keys;
};

SerializedOptions serialize_options(TrainingOptions options) {
  Settings settings;
  std::vector<std::string> assigned_keys = options.bind(settings);
  return {settings.get_texts(), std::move(assigned_keys)};
}

std::string require_data_path(std::string path) {
  require_setting(!path.empty(), "no training data was specified; give --data");
  return path;
}

}  // namespace

Plan::Plan(const SettingTexts& settings)
    : Plan(SettingLayers().add(SettingSource::caller, settings)) {}

Plan::Plan(SettingLayers layers)
    : input_layers_(std::move(layers)),
      settings_(make_model_settings(input_layers_)),
      blueprint(resolve_model(settings_)),
      model(settings_.get_texts()) {
  read_options.task = blueprint.labels;
  settings_.layers().add(SettingSource::preset, blueprint.recipe);
  bind(settings_);
  settings_.require_all_known();
  bound_values_ = serialize_options(*this).values;
  apply_defaults(SettingSource::derived, get_derived_defaults(*this, settings_));
}

// `blueprint` and `model` are const, so that a write to them fails to compile instead of being
// ignored. Assignment therefore has to reconstruct the object.
Plan& Plan::operator=(const Plan& other) noexcept {
  if (this == &other) return *this;
  std::destroy_at(this);
  std::construct_at(this, other);
  return *this;
}

SettingTexts Plan::get_changed_fields() const {
  require_setting(read_options.task == blueprint.labels,
                  "Plan: read_options.task is determined by the model and cannot be changed");
  SerializedOptions current = serialize_options(*this);
  std::erase_if(current.values, [&](const auto& item) {
    return item.second == bound_values_.at(item.first) &&
           !std::ranges::contains(current.assigned_keys, item.first);
  });
  return std::move(current.values);
}

SettingLayers Plan::get_layers() const {
  SettingLayers layers = input_layers_;
  layers.add(SettingSource::plan_field, get_changed_fields());
  return layers;
}

Settings Plan::get_settings() const {
  Plan copy = *this;
  copy.apply_defaults(SettingSource::built_in, {});
  return std::move(copy.settings_);
}

void Plan::apply_defaults(SettingSource source, const SettingTexts& defaults) {
  const SettingTexts changed_fields = get_changed_fields();
  if (changed_fields.empty() && defaults.empty()) return;
  input_layers_.add(SettingSource::plan_field, changed_fields);
  settings_.layers().add(SettingSource::plan_field, changed_fields);
  for (const auto& [key, text] : defaults) {
    require_setting(bound_values_.contains(key), "apply_defaults: {} is not a training option",
                    key);
    settings_.layers().overwrite(source, key, text);
  }
  bind(settings_);
  bound_values_ = serialize_options(*this).values;
}

Plan Plan::with(const SettingTexts& overrides) const {
  SettingLayers layers = get_layers();
  for (const auto& [key, text] : overrides) layers.overwrite(SettingSource::caller, key, text);
  return Plan(std::move(layers));
}

Plan Plan::adapted_to(const Splits& splits) const {
  SettingLayers layers = get_layers();
  add_dataset_layer(layers, compute_dataset_statistics(splits));
  Plan adapted(std::move(layers));
  require_labels(splits.train, adapted.blueprint.labels, model.at("model"));
  return adapted;
}

LoaderOptions Plan::make_loader_options() const {
  return {.preprocessing = blueprint.preprocessing,
          .augmentation = augmentation,
          .batch_size = batch_size,
          .masks = blueprint.labels == Task::masks,
          .mini_mask_size = blueprint.mini_mask_size,
          .cache_bytes = Index{cache_megabytes} << 20,
          .seed = static_cast<std::uint64_t>(seed),
          .poses = blueprint.labels == Task::keypoints};
}

Precision Plan::get_precision() const {
  if (precision_choice == PrecisionChoice::fastest) return get_fastest_precision();
  return precision_choice == PrecisionChoice::bfloat16 ? Precision::bfloat16 : Precision::float32;
}

Dataset Plan::read_all_data() const { return read_all(require_data_path(data), read_options); }

Splits Plan::read_data() const {
  return read_splits(require_data_path(data),
                     validation_data.empty() ? std::nullopt : std::optional<Path>(validation_data),
                     read_options);
}

Blueprint resolve_blueprint(const SettingLayers& layers) {
  Settings settings = make_model_settings(layers);
  return resolve_model(settings);
}

void add_dataset_layer(SettingLayers& layers, const DatasetStatistics& statistics) {
  const Blueprint blueprint = resolve_blueprint(layers);
  if (blueprint.adapt) layers.add(SettingSource::dataset, blueprint.adapt(statistics));
}

void make_paths_absolute(SettingLayers& layers) {
  for (const std::string key : {"data.train", "data.val", "train.weights"}) {
    const SettingLayers::Value* value = layers.find(key);
    if (value == nullptr || value->text.empty()) continue;
    const std::string& text = value->text;
    if (key == "train.weights" && (text == "auto" || text == "none" || !is_file(text))) continue;
    layers.overwrite(value->source, key, std::filesystem::absolute(text));
  }
}

}  // namespace falconet
