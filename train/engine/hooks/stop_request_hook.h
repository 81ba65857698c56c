#pragma once

#include "falconet/train/distributed/team.h"
#include "falconet/train/engine/hooks/hook.h"
#include "falconet/train/engine/run_state.h"

namespace falconet {

/// Stops the run when the observer of any rank requests it. Every rank has this hook, as its first.
class StopRequestHook final : public Hook {
 public:
  StopRequestHook(LoopState& loop, TrainingObserver& observer, Team& team)
      : loop_(loop), observer_(observer), team_(team) {}

  void between_steps() override {
    // Not in before_training(): began() must follow the setup of the later hooks.
    if (!std::exchange(has_begun_, true)) observer_.began();
    if (team_.all_reduce_any(observer_.wants_to_stop()) && loop_.status == RunStatus::training)
      loop_.status = RunStatus::stopped;
  }

 private:
  LoopState& loop_;
  TrainingObserver& observer_;
  Team& team_;
  bool has_begun_ = false;
};

}  // namespace falconet
