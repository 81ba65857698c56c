// Setting values as text, each tagged with the layer that supplied it.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace falconet {

/// Values by key, as text: `true`, `0.5`, `resnet18`, or `32,64,128` for a list.
using SettingTexts = std::map<std::string, std::string>;

/// Parses a JSON object. Nested objects give dotted keys. Error messages start with `origin`.
SettingTexts parse_settings(std::string_view json, std::string_view origin);

/// The layers that can supply a setting, from the lowest precedence to the highest.
enum class SettingSource {
  built_in,         ///< The initializer of the bound field.
  preset,           ///< The model's preset.
  from_scratch,     ///< The preset's defaults for training without initial weights.
  derived,          ///< Computed from other settings or from the world size.
  dataset,          ///< Computed from the training data.
  initial_weights,  ///< Read or computed from the initial weights.
  demo,             ///< The defaults of `falconet demo`.
  migration,        ///< Absent from an older file; reproduces the behavior of that version.
  model_file,       ///< Stored in a model file, which does not record where it came from.
  saved_run,        ///< Stored in a run directory, which does not record where it came from.
  config_file,      ///< `--config FILE`.
  caller,           ///< Passed to the library as SettingTexts.
  command_line,     ///< A flag, or `--set KEY=VALUE`.
  plan_field,       ///< Assigned to a field of a Plan.
};

/// The name that `falconet info` prints, such as "config file".
std::string_view get_source_name(SettingSource source);

/// Merges layers of settings. Each key keeps the value from the source of highest precedence, so
/// the order in which different layers are added does not matter.
class SettingLayers {
 public:
  struct Value {
    std::string text;
    SettingSource source;
  };

  /// Sets each key, unless a source of higher precedence has set it.
  SettingLayers& add(SettingSource source, const SettingTexts& texts);
  /// Sets one key regardless of precedence, for example to replace `auto` with the actual choice.
  void overwrite(SettingSource source, const std::string& key, std::string text);

  /// Null if no layer has `key`.
  const Value* find(const std::string& key) const;
  const std::map<std::string, Value>& values() const { return values_; }
  /// The merged values, without their sources.
  SettingTexts get_texts() const;

 private:
  std::map<std::string, Value> values_;
};

}  // namespace falconet
