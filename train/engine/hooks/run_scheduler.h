#pragma once

#include "falconet/train/engine/hooks/run_context.h"

namespace falconet {

/// The hook that advances LoopState::progress, by steps or by the clock, and ends the run at 1.
class RunScheduler final : public Hook {
 public:
  /// A timed run reserves the duration in `evaluation` for its final evaluation and checkpoint.
  RunScheduler(const RunContext& context, const EvaluationState& evaluation);

  void between_steps() override;
  void after_step(const StepRecord& record) override;

  bool has_time_limit() const { return context_.plan.length.seconds > 0; }
  /// The time left after reserving one step and the end of the run. Infinite without a time limit.
  double get_remaining_seconds() const;
  /// Only for a run without a time limit.
  Index get_remaining_steps() const;
  /// Skips the steps of the schedule before `progress`. Only for a run without a time limit.
  void skip_to(double progress);

 private:
  double compute_progress() const;
  void report_estimated_duration(const StepRecord& record) const;

  RunContext context_;
  const EvaluationState& evaluation_;
  Index total_steps_;
  Index skipped_steps_ = 0;
  /// A timed run spreads the schedule after start_progress_ over the time after start_seconds_.
  std::optional<double> start_seconds_;
  double start_progress_;
  double step_seconds_ = 0;
};

}  // namespace falconet
