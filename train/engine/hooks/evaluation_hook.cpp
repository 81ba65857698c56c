#include "falconet/train/engine/hooks/evaluation_hook.h"

#include "falconet/core/runtime/parallel.h"
#include "falconet/train/checkpoint/checkpoint.h"
#include "falconet/train/report/evaluation_sections.h"

namespace falconet {
namespace {

// Both are fractions of a run with a time limit.
constexpr double kMaxSingleEvaluationFraction = 0.15;
constexpr double kMaxIntermediateEvaluationsFraction = 0.03;

}  // namespace

EvaluationHook::EvaluationHook(const RunContext& context, EvaluationState& state,
                               Detector& detector, const RunScheduler& scheduler,
                               MetricsHook& metrics, CorruptImageHook& corrupt_images)
    : context_(context),
      state_(state),
      detector_(detector),
      scheduler_(scheduler),
      metrics_(metrics),
      corrupt_images_(corrupt_images),
      validation_set_(context.data.val) {}

void EvaluationHook::before_training() {
  if (state_.last) detector_.set_shown_score(state_.score_threshold);
  if (scheduler_.has_time_limit() && context_.loop.step_count == 0) estimate_duration();
  if (state_.image_count > 0) select_validation_subset(state_.image_count);
  const size_t full_count = context_.data.val.images.size();
  if (validation_set_.images.size() < full_count) {
    context_.observer.notice(
        fmt::format("To fit the time limit, evaluations use {} of the {} validation images.",
                    validation_set_.images.size(), full_count));
  }
}

void EvaluationHook::between_steps() {
  has_just_evaluated_ = is_due();
  if (!has_just_evaluated_) return;
  const Clock::time_point start = Clock::now();
  run_evaluation();
  state_.last_seconds = seconds_since(start);
  state_.total_seconds += state_.last_seconds;
}

void EvaluationHook::add_checkpoint_seconds(double seconds) {
  state_.last_seconds += seconds;
  if (has_just_evaluated_) state_.total_seconds += seconds;
}

// Evaluations are evenly spaced, at least an epoch apart, and a small fraction of a timed run.
bool EvaluationHook::is_due() const {
  const LoopState& loop = context_.loop;
  const int max_count = context_.plan.max_evaluations;
  if (loop.status == RunStatus::finished)
    return max_count > 0 && state_.last_step < loop.step_count;
  if (loop.status != RunStatus::training) return false;
  if ((loop.progress - state_.last_progress) * max_count < 1) return false;
  if (context_.convert_steps_to_epochs(loop.step_count - state_.last_step) < 1) return false;
  if (loop.progress > 1 - 0.5 / max_count) return false;  // Too close to the final evaluation.
  if (!scheduler_.has_time_limit()) return true;
  return scheduler_.get_remaining_seconds() > 2 * state_.last_seconds &&
         state_.total_seconds + state_.last_seconds <
             kMaxIntermediateEvaluationsFraction * context_.timer.get_elapsed_seconds();
}

// The files are written before state_ changes, so after a failed write the evaluation is repeated.
void EvaluationHook::run_evaluation() {
  const Index step = context_.loop.step_count;
  const Evaluation evaluation = evaluate_and_analyze(detector_, validation_set_);
  const auto& [evaluator, scores, analysis, skipped_images] = evaluation;
  corrupt_images_.report_images(validation_set_, skipped_images);
  detector_.set_shown_score(analysis.threshold);
  context_.timer.record_lap(Phase::evaluate);

  const double improvement = state_.best ? scores.headline() - state_.best->headline() : 1;
  const bool is_best = improvement >= 0;
  if (is_best) {
    save_model_if_finite(detector_, context_.directory.best_model(), step);
    context_.timer.record_lap(Phase::save);
    state_.analysis_html = render_evaluation_sections(evaluation, detector_);
  }
  metrics_.log_evaluation(scores);

  if (improvement > 0) state_.improved_step = step;
  if (is_best) {
    state_.best = scores;
    state_.best_step = step;
  }
  state_.last = scores;
  state_.last_step = step;
  state_.last_progress = context_.loop.progress;
  state_.score_threshold = analysis.threshold;
  context_.observer.evaluated(step, scores, is_best);
  context_.timer.record_lap(Phase::report);
}

void EvaluationHook::estimate_duration() {
  state_.last_seconds = 0;
  const size_t full_count = context_.data.val.images.size();
  if (context_.plan.max_evaluations == 0 || full_count == 0) return;

  select_validation_subset(get_thread_count());
  const auto trial_count = static_cast<double>(validation_set_.images.size());
  const Evaluation evaluation = evaluate_and_analyze(detector_, validation_set_);
  const double seconds_per_image = context_.timer.record_lap(Phase::evaluate) / trial_count;
  render_evaluation_sections(evaluation, detector_);
  const double seconds_per_visualization =
      context_.timer.record_lap(Phase::report) / std::min<double>(trial_count, kMaxGalleryImages);

  const double budget_seconds = kMaxSingleEvaluationFraction * context_.plan.length.seconds;
  const double image_count =
      std::clamp<double>(budget_seconds / seconds_per_image, trial_count, full_count);
  state_.image_count = static_cast<Index>(image_count);
  state_.last_seconds =
      seconds_per_image * image_count +
      seconds_per_visualization * std::min<double>(image_count, kMaxGalleryImages);
}

void EvaluationHook::select_validation_subset(Index image_count) {
  const std::vector<ImageRecord>& images = context_.data.val.images;
  image_count = std::min(image_count, std::ssize(images));
  validation_set_.images.clear();
  for (Index i = 0; i < image_count; ++i)
    validation_set_.images.push_back(images[i * std::ssize(images) / image_count]);
}

}  // namespace falconet
