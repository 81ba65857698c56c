// The registry of model families. A new model is a new directory and one row in registry.cpp.
#pragma once

#include "falconet/models/model.h"

namespace falconet {

struct Family {
  std::string name;
  std::vector<std::string> presets;  ///< The first preset is the default.
  /// Binds all settings of the model, with the defaults of `preset`.
  Blueprint (*blueprint)(std::string_view preset, Settings& settings);
  /// A tiny configuration: overrides that shrink any preset until gradcheck takes about a second.
  SettingTexts miniature;
  /// Overrides that adapt the default preset to the small synthetic images of `falconet demo`.
  SettingTexts demo;
};

const std::vector<Family>& get_families();

/// Registers a custom model, so that train(), Detector::load() and the gradient checks find it by
/// name. Not thread-safe: call it at the start of main(). Every preset must bind a BackboneOptions
/// or a TrunkOptions.
void add_family(Family family);

std::vector<std::string> get_family_names();
/// The names of the families whose default preset trains on a dataset for `task`.
std::vector<std::string> get_family_names(Task task);

/// Binds the setting `model`, and returns that family.
const Family& resolve_family(Settings& settings);

/// Binds the settings `model` and `preset`, and then every setting of that model.
Blueprint resolve_model(Settings& settings);

}  // namespace falconet
