// Prepares a run: resolves the defaults that depend on the dataset and the initial weights, and
// builds the model.
#pragma once

#include "falconet/train/engine/dataset_statistics.h"
#include "falconet/train/engine/observer.h"
#include "falconet/train/engine/plan.h"

namespace falconet {

struct Setup {
  Plan plan;  ///< The final value of every setting.
  Detector detector;
  Clock::duration download_time{};
};

/// Checks that `data` has the annotations that the model needs, downloads and loads the initial
/// weights, and reports the resulting choices to `observer`. Rounds the batches per step up to a
/// multiple of `world_size`.
Setup set_up(const Plan& requested_plan, const Splits& data, TrainingObserver& observer,
             int world_size = 1);

/// The layers of `plan` with absolute paths, and with the batches per step rounded up to a multiple
/// of `world_size`.
SettingLayers get_launch_layers(const Plan& plan, int world_size);

/// If `step_count` is under a quarter of the default run length, a sentence that says so. Otherwise
/// an empty string.
std::string format_short_run_notice(const Plan& plan, const Dataset& train, Index step_count);

}  // namespace falconet
