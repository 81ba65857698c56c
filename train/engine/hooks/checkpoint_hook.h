#pragma once

#include "falconet/train/engine/hooks/evaluation_hook.h"
#include "falconet/train/engine/hooks/report_hook.h"
#include "falconet/train/engine/trainer.h"

namespace falconet {

/// Saves last.safetensors, the report and checkpoint.safetensors: after each epoch, after each
/// evaluation, at a fixed interval, at the end of the run, and after an error. Must follow every
/// hook that changes the RunState.
class CheckpointHook final : public Hook {
 public:
  CheckpointHook(const RunContext& context, Trainer& trainer, const RunScheduler& scheduler,
                 EvaluationHook& evaluation, ReportHook& report);

  void before_training() override;
  void between_steps() override;
  void on_error() noexcept override;

  /// True if the interval has passed, or an epoch has ended and saving is cheap enough.
  bool is_due() const;
  /// Restarts the interval after a save that took `duration` seconds.
  void record_save(double duration);

 private:
  void save_checkpoint();

  RunContext context_;
  Trainer& trainer_;
  const RunScheduler& scheduler_;
  EvaluationHook& evaluation_;
  ReportHook& report_;
  Index last_save_step_;
  double last_save_time_ = 0;  ///< In elapsed seconds of the run.
  double save_duration_ = 0;   ///< In seconds.
};

}  // namespace falconet
