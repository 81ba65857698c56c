#pragma once

#include "falconet/train/engine/hooks/evaluation_hook.h"

namespace falconet {

/// When the primary metric has not improved for `patience` epochs, ends the run or skips to the
/// cooldown at the end of the schedule. Must follow the EvaluationHook.
class EarlyStoppingHook final : public Hook {
 public:
  EarlyStoppingHook(const RunContext& context, const EvaluationHook& evaluation,
                    RunScheduler& scheduler);

  void between_steps() override;

 private:
  RunContext context_;
  const EvaluationHook& evaluation_;
  RunScheduler& scheduler_;
  double patience_;           ///< In epochs. 0 disables early stopping.
  double cooldown_fraction_;  ///< 0 for a run with a time limit, which cannot skip steps.
};

}  // namespace falconet
