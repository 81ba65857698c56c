#include "falconet/train/engine/hooks/early_stopping_hook.h"

namespace falconet {

EarlyStoppingHook::EarlyStoppingHook(const RunContext& context, const EvaluationHook& evaluation,
                                     RunScheduler& scheduler)
    : context_(context),
      evaluation_(evaluation),
      scheduler_(scheduler),
      patience_(context.plan.early_stopping.patience),
      cooldown_fraction_(
          scheduler.has_time_limit() ? 0 : context.plan.early_stopping.cooldown_fraction.value) {}

void EarlyStoppingHook::between_steps() {
  LoopState& loop = context_.loop;
  if (patience_ == 0 || loop.status != RunStatus::training || !evaluation_.has_just_evaluated())
    return;
  if (loop.progress >= 1 - cooldown_fraction_) return;  // Already in the cooldown.
  const Index plateau_steps = loop.step_count - evaluation_.state().improved_step;
  if (context_.convert_steps_to_epochs(plateau_steps) < patience_) return;

  if (cooldown_fraction_ == 0) {
    loop.status = RunStatus::early_stopped;
    return;
  }
  scheduler_.skip_to(1 - cooldown_fraction_);
  context_.observer.notice(fmt::format(
      "No improvement in {} epochs, so the run ends after {} more steps at a low learning rate.",
      patience_, scheduler_.get_remaining_steps()));
}

}  // namespace falconet
