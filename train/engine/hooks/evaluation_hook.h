#pragma once

#include "falconet/train/engine/hooks/corrupt_image_hook.h"
#include "falconet/train/engine/hooks/metrics_hook.h"
#include "falconet/train/engine/hooks/run_scheduler.h"

namespace falconet {

/// Evaluates on the validation split at even intervals and at the end of the run, calibrates the
/// score threshold, and saves best.safetensors.
class EvaluationHook final : public Hook {
 public:
  /// This hook is the only writer of `state`.
  EvaluationHook(const RunContext& context, EvaluationState& state, Detector& detector,
                 const RunScheduler& scheduler, MetricsHook& metrics,
                 CorruptImageHook& corrupt_images);

  void before_training() override;
  void between_steps() override;

  const EvaluationState& state() const { return state_; }
  /// True if the latest call of between_steps() ran an evaluation.
  bool has_just_evaluated() const { return has_just_evaluated_; }
  /// Adds to the estimated duration of an evaluation, which includes the checkpoint after it.
  void add_checkpoint_seconds(double seconds);

 private:
  bool is_due() const;
  void run_evaluation();
  /// Times the evaluation of a few images, to estimate the duration of the final evaluation and to
  /// choose a validation subset that fits the time limit.
  void estimate_duration();
  /// Selects `image_count` evenly spaced images of the validation split.
  void select_validation_subset(Index image_count);

  RunContext context_;
  EvaluationState& state_;
  Detector& detector_;
  const RunScheduler& scheduler_;
  MetricsHook& metrics_;
  CorruptImageHook& corrupt_images_;
  Dataset validation_set_;
  bool has_just_evaluated_ = false;
};

}  // namespace falconet
