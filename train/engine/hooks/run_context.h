#pragma once

#include "falconet/train/checkpoint/run_directory.h"
#include "falconet/train/engine/hooks/hook.h"
#include "falconet/train/engine/plan.h"
#include "falconet/train/engine/run_state.h"

namespace falconet {

/// The objects that the hooks of the main process share. All must outlive the hooks.
struct RunContext {
  const Plan& plan;
  const Splits& data;
  const RunDirectory& directory;
  LoopState& loop;
  PhaseTimer& timer;
  TrainingObserver& observer;

  double convert_steps_to_epochs(Index step_count) const {
    return plan.convert_steps_to_epochs(step_count, data.train.images.size());
  }
};

}  // namespace falconet
