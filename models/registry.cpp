#include "falconet/models/registry.h"

#include "falconet/core/base/text.h"
#include "falconet/models/grasp/presets.h"
#include "falconet/models/pointset/presets.h"
#include "falconet/models/rcnn/presets.h"
#include "falconet/models/yolo/presets.h"

namespace falconet {
namespace {

std::vector<Family>& get_registry() {
  static std::vector<Family> families{make_faster_rcnn_family(),   make_mask_rcnn_family(),
                                      make_yolo_family(),          make_pointset_family(),
                                      make_pointset_pose_family(), make_grasp_family()};
  return families;
}

}  // namespace

const std::vector<Family>& get_families() { return get_registry(); }

void add_family(Family family) {
  require(!family.name.empty() && !family.presets.empty() && family.blueprint != nullptr,
          "add_family: a model needs a name, a preset and a blueprint");
  require(!std::ranges::contains(get_registry(), family.name, &Family::name),
          "add_family: there is already a model called {}", family.name);
  for (const std::string& preset : family.presets) {
    Settings settings;
    family.blueprint(preset, settings);
    require(std::ranges::contains(settings.entries(), "backbone.name", &Settings::Entry::key),
            "add_family: {}/{} binds no BackboneOptions or TrunkOptions, which the trainer "
            "needs to select initial weights",
            family.name, preset);
  }
  get_registry().push_back(std::move(family));
}

std::vector<std::string> get_family_names() {
  std::vector<std::string> names;
  for (const Family& family : get_families()) names.push_back(family.name);
  return names;
}

std::vector<std::string> get_family_names(Task task) {
  std::vector<std::string> names;
  for (const Family& family : get_families()) {
    const auto make_blueprint = [&](const SettingTexts& overrides) {
      Settings settings(overrides);
      return family.blueprint(family.presets.front(), settings);
    };
    Blueprint blueprint = make_blueprint({});
    if (blueprint.adapt)
      blueprint = make_blueprint(blueprint.adapt({.has_masks = task == Task::masks}));
    if (blueprint.labels == task) names.push_back(family.name);
  }
  return names;
}

const Family& resolve_family(Settings& settings) {
  std::string name;
  settings.bind("model", name, get_family_names(), "Model family");
  require_setting(!name.empty(), "no model was specified; give --model with one of {}",
                  join_strings(get_family_names()));
  return *std::ranges::find(get_families(), name, &Family::name);
}

Blueprint resolve_model(Settings& settings) {
  const Family& family = resolve_family(settings);
  std::string preset = family.presets.front();
  settings.bind("preset", preset, family.presets, "Preset that supplies the defaults of the model");
  // A preset initializes the model's options directly, so it is the source of all their defaults.
  settings.set_fallback_source(SettingSource::preset);
  Blueprint blueprint = family.blueprint(preset, settings);
  settings.set_fallback_source(SettingSource::built_in);
  return blueprint;
}

}  // namespace falconet
