#pragma once

#include "falconet/train/engine/trainer.h"

namespace falconet {

/// Sends rank 0's state to the other ranks: the tensors once, and the LoopState before each step.
/// Every rank has this hook, as its last.
class BroadcastHook final : public Hook {
 public:
  BroadcastHook(LoopState& loop, Trainer& trainer, Team& team, PhaseTimer& timer)
      : loop_(loop), trainer_(trainer), team_(team), timer_(timer) {}

  void before_training() override;
  void between_steps() override;
  /// Makes every rank load the images that any rank has skipped, so that rank 0 reports them.
  void after_step(const StepRecord& record) override;

 private:
  LoopState& loop_;
  Trainer& trainer_;
  Team& team_;
  PhaseTimer& timer_;
  size_t shared_skipped_count_ = 0;
};

}  // namespace falconet
