#include "falconet/train/checkpoint/saved_run.h"

#include "falconet/data/io/input.h"
#include "falconet/train/checkpoint/migration.h"
#include "falconet/train/checkpoint/run_directory.h"
#include "falconet/train/checkpoint/split_manifest.h"
#include "falconet/train/tools/demo.h"

namespace falconet {
namespace {

bool is_resume_override(std::string_view key) {
  return key == "data.train" || key == "data.val" || key == "data.cache_mb" ||
         key == "train.save_seconds";
}

void require_resume_overrides(const SettingTexts& overrides, const Path& directory) {
  // A flag for one run length also sets the other two to 0, so prefer to name a nonzero value.
  std::optional<std::string> rejected_key;
  for (const auto& [key, value] : overrides) {
    if (!is_resume_override(key) && (!rejected_key || value != "0")) rejected_key = key;
  }
  require_setting(!rejected_key,
                  "a resumed run keeps its settings, so {} cannot be given; to continue with "
                  "different settings, start a new run with --weights {}",
                  rejected_key.value_or(""), (directory / RunDirectory::kLastModel).string());
}

void bind_folds(Settings& s, Folds& folds) {
  s.bind("folds.count", folds.count, {2, 1e6}, "Number of cross-validation folds");
  s.bind("folds.split", folds.by, {"image", "object"}, "Unit that is assigned to a fold");
}

/// Removes the `folds.` keys from `texts`. Returns nothing if there were none.
std::optional<Folds> extract_folds(SettingTexts& texts) {
  Settings settings(texts);
  Folds folds;
  bind_folds(settings, folds);
  size_t erased_count = 0;
  for (const Settings::Entry& entry : settings.entries()) erased_count += texts.erase(entry.key);
  return erased_count > 0 ? std::optional(folds) : std::nullopt;
}

std::string read_run_config(const Path& directory) {
  for (const char* name : {RunDirectory::kFoldsConfig, RunDirectory::kConfig}) {
    if (is_file(directory / name)) return read_file(directory / name);
  }
  fail("{}: this is not a run directory: it has no {}", directory.string(), RunDirectory::kConfig);
}

void require_dataset_exists(const std::string& path, const char* flag) {
  require(path.empty() || is_file(path) || is_directory_path(path),
          "{}: the run's dataset does not exist; if it has moved, give its new path with {}", path,
          flag);
}

}  // namespace

Splits SavedRun::read_data() const {
  Splits data = plan.data.empty() ? generate_demo_splits(plan.blueprint.labels) : plan.read_data();
  const Path path = directory / RunDirectory::kSplitManifest;
  if (!is_file(path)) return data;
  const std::string manifest = read_file(path);
  return with_error_context(path.string(),
                            [&] { return restore_split(std::move(data), manifest); });
}

Plan SavedRun::resolve_plan() const {
  SettingLayers layers = plan.get_layers();
  SettingTexts overrides;
  for (const auto& [key, value] : layers.values()) {
    if (value.source > SettingSource::saved_run) overrides[key] = value.text;
  }
  require_resume_overrides(overrides, directory);
  make_paths_absolute(layers);
  return Plan(std::move(layers));
}

SavedRun read_saved_run(const Path& directory, Team& team) {
  SettingTexts texts = parse_settings(
      team.broadcast_from_main(team.is_main_process() ? read_run_config(directory) : ""),
      (directory / RunDirectory::kConfig).string());
  const std::optional<Folds> folds = extract_folds(texts);
  const auto resolve = [&] { return Plan(make_saved_layers(SettingSource::saved_run, texts)); };
  return {directory, with_error_context(directory.string(), resolve), folds};
}

SavedRun open_run(const Path& directory, const SettingTexts& overrides, Team& team) {
  require_resume_overrides(overrides, directory);
  SavedRun run = read_saved_run(directory, team);
  SettingLayers layers = run.plan.get_layers();
  make_paths_absolute(layers.add(SettingSource::caller, overrides));
  run.plan = Plan(std::move(layers));
  require_dataset_exists(run.plan.data, "--data");
  require_dataset_exists(run.plan.validation_data, "--val");
  return run;
}

SettingTexts get_resume_overrides(const Plan& plan) {
  SettingTexts texts = plan.get_layers().get_texts();
  std::erase_if(texts, [](const auto& item) { return !is_resume_override(item.first); });
  return texts;
}

std::string make_folds_config(const Plan& plan, const Folds& folds) {
  Settings settings;
  Folds bound_folds = folds;
  bind_folds(settings, bound_folds);
  for (auto& [key, text] : plan.get_layers().get_texts()) settings.bind(key, text, "");
  return settings.json() + "\n";
}

}  // namespace falconet
