#pragma once

#include "falconet/train/engine/hooks/metrics_hook.h"
#include "falconet/train/engine/trainer.h"

namespace falconet {

/// Fails a run whose loss has exploded, or is far above its initial value at the end.
class DivergenceHook final : public Hook {
 public:
  DivergenceHook(const RunContext& context, Trainer& trainer, const MetricsHook& metrics)
      : context_(context), trainer_(trainer), trend_(metrics.loss_trend()) {}

  void after_step(const StepRecord& /*record*/) override {
    if (!trend_.has_exploded()) return;
    trainer_.invalidate_state();  // Keeps the last saved model.
    fail_as_diverged();
  }

  void between_steps() override {
    if (is_finished(context_.loop.status) && trend_.is_elevated()) fail_as_diverged();
  }

 private:
  [[noreturn]] void fail_as_diverged() const {
    fail("step {}: the run diverged: the loss rose from {:.3g} to {:.3g}; try a lower --lr",
         context_.loop.step_count, trend_.initial_loss(), trend_.last_loss());
  }

  RunContext context_;
  Trainer& trainer_;
  const LossTrend& trend_;
};

}  // namespace falconet
