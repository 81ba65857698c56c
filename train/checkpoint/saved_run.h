// The plan of an existing run, read back from its run directory.
#pragma once

#include "falconet/train/distributed/team.h"
#include "falconet/train/engine/plan.h"

namespace falconet {

/// The options of a cross-validation.
struct Folds {
  int count = 5;
  SplitBy by = SplitBy::image;
};

struct SavedRun {
  Path directory;
  Plan plan;
  std::optional<Folds> folds;  ///< Set for a cross-validation.

  /// Reads the plan's datasets, split as split.json records. If the plan has no dataset path,
  /// generates the demo's data.
  Splits read_data() const;
  /// `plan`, validated and with absolute paths. Throws SettingError if a setting was changed that
  /// open_run() would not accept as an override.
  Plan resolve_plan() const;
};

/// Reads the saved settings only, without checking that the datasets exist.
SavedRun read_saved_run(const Path& directory, Team& team = Team::get_single_process());

/// Opens a run for resume(). `overrides` may contain only settings that do not affect the result:
/// `data.train` and `data.val` for datasets that have moved, `data.cache_mb` and
/// `train.save_seconds`. Throws if a dataset path does not exist.
SavedRun open_run(const Path& directory, const SettingTexts& overrides = {},
                  Team& team = Team::get_single_process());

/// The explicit settings of `plan` that open_run() accepts as overrides.
SettingTexts get_resume_overrides(const Plan& plan);

/// The text of folds-config.json, by which open_run() recognizes a cross-validation. It has only
/// the explicit settings, because each fold derives the defaults from its own data.
std::string make_folds_config(const Plan& plan, const Folds& folds);

}  // namespace falconet
