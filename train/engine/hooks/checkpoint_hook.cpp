#include "falconet/train/engine/hooks/checkpoint_hook.h"

#include "falconet/train/checkpoint/checkpoint.h"

namespace falconet {
namespace {

// An epoch can be shorter than a save, so end-of-epoch saves are limited to a fraction of the run.
constexpr double kMaxSaveFraction = 0.1;
constexpr double kMaxSaveFractionWithTimeLimit = 0.02;
/// A checkpoint holds the weights, the EMA weights, and up to two optimizer moments.
constexpr double kCheckpointToModelSizeRatio = 4;

}  // namespace

CheckpointHook::CheckpointHook(const RunContext& context, Trainer& trainer,
                               const RunScheduler& scheduler, EvaluationHook& evaluation,
                               ReportHook& report)
    : context_(context),
      trainer_(trainer),
      scheduler_(scheduler),
      evaluation_(evaluation),
      report_(report),
      last_save_step_(context.loop.step_count) {}

void CheckpointHook::before_training() {
  // A timed run measures one save, to reserve time for the best and the last model at its end.
  if (scheduler_.has_time_limit() && context_.loop.step_count == 0) {
    save_model_if_finite(trainer_.get_output_detector(), context_.directory.last_model(), 0);
    const double model_seconds = context_.timer.record_lap(Phase::save);
    save_duration_ = kCheckpointToModelSizeRatio * model_seconds;
    evaluation_.add_checkpoint_seconds(2 * model_seconds);
  }
  last_save_time_ = context_.timer.get_elapsed_seconds();
}

void CheckpointHook::between_steps() {
  const bool follows_evaluation = evaluation_.has_just_evaluated();
  if (context_.loop.status == RunStatus::training && !follows_evaluation && !is_due()) return;
  save_checkpoint();
  if (follows_evaluation) evaluation_.add_checkpoint_seconds(save_duration_);
}

void CheckpointHook::on_error() noexcept {
  context_.loop.status = RunStatus::stopped;
  try {
    if (trainer_.is_state_consistent()) {
      save_checkpoint();
    } else {
      report_.write_report();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The original error is the one to report, and the previous checkpoint is still valid.
  }
}

bool CheckpointHook::is_due() const {
  const Index step_count = context_.loop.step_count;
  if (step_count == last_save_step_ || scheduler_.get_remaining_seconds() < 2 * save_duration_)
    return false;
  const double unsaved_seconds = context_.timer.get_elapsed_seconds() - last_save_time_;
  if (unsaved_seconds >= context_.plan.checkpoint_interval_seconds) return true;
  const bool has_epoch_ended = std::floor(context_.convert_steps_to_epochs(step_count)) >
                               std::floor(context_.convert_steps_to_epochs(last_save_step_));
  const double max_fraction =
      scheduler_.has_time_limit() ? kMaxSaveFractionWithTimeLimit : kMaxSaveFraction;
  return has_epoch_ended && save_duration_ <= unsaved_seconds * max_fraction;
}

// The checkpoint file is written last, so resuming repeats any write that a crash interrupted.
void CheckpointHook::save_checkpoint() {
  const auto& [plan, data, directory, loop, timer, observer] = context_;
  const double start_time = timer.get_elapsed_seconds();
  const Detector& detector = trainer_.get_output_detector();
  save_model_if_finite(detector, directory.last_model(), loop.step_count);
  if (!evaluation_.state().best) detector.save(directory.best_model());
  timer.record_lap(Phase::save);
  report_.write_report();
  write_checkpoint(directory.checkpoint(),
                   {{loop, evaluation_.state(), timer.phase_seconds()},
                    is_finished(loop.status) ? NamedTensors() : trainer_.state()});
  std::filesystem::remove(directory.first_checkpoint_marker());
  timer.record_lap(Phase::save);
  record_save(timer.get_elapsed_seconds() - start_time);
}

void CheckpointHook::record_save(double duration) {
  last_save_step_ = context_.loop.step_count;
  last_save_time_ = context_.timer.get_elapsed_seconds();
  save_duration_ = duration;
}

}  // namespace falconet
