#include "falconet/train/engine/hooks/run_scheduler.h"

namespace falconet {
namespace {

/// Earlier steps are slowed down by memory allocation and an empty image cache.
constexpr Index kDurationEstimateStep = 8;

Index compute_total_steps(const Plan& plan, size_t image_count) {
  const auto convert_epochs_to_steps = [&](double epochs) {
    return static_cast<Index>(std::ceil(epochs * static_cast<double>(image_count) /
                                        static_cast<double>(plan.get_images_per_step())));
  };
  if (plan.length.steps > 0) return plan.length.steps;
  if (plan.length.epochs > 0) return convert_epochs_to_steps(plan.length.epochs);
  // A run directory of version 0.1 may specify no length.
  return std::max<Index>(convert_epochs_to_steps(50), 1000);
}

}  // namespace

RunScheduler::RunScheduler(const RunContext& context, const EvaluationState& evaluation)
    : context_(context),
      evaluation_(evaluation),
      total_steps_(compute_total_steps(context.plan, context.data.train.images.size())),
      start_progress_(context.loop.progress) {
  // The checkpoint's progress includes any steps that a cooldown skipped.
  if (!has_time_limit()) {
    skipped_steps_ =
        std::llround(start_progress_ * static_cast<double>(total_steps_)) - context.loop.step_count;
  }
}

void RunScheduler::between_steps() {
  if (!start_seconds_) start_seconds_ = context_.timer.get_elapsed_seconds();
  LoopState& loop = context_.loop;
  if (loop.status == RunStatus::training && loop.progress >= 1) loop.status = RunStatus::finished;
}

void RunScheduler::after_step(const StepRecord& record) {
  step_seconds_ = record.step_seconds;
  context_.loop.progress = compute_progress();
  if (record.step == kDurationEstimateStep && !has_time_limit()) report_estimated_duration(record);
}

double RunScheduler::get_remaining_seconds() const {
  if (!has_time_limit()) return INFINITY;
  return context_.plan.length.seconds - context_.timer.get_elapsed_seconds() -
         1.3 * (evaluation_.last_seconds + step_seconds_) - 0.1;
}

Index RunScheduler::get_remaining_steps() const {
  return total_steps_ - skipped_steps_ - context_.loop.step_count;
}

void RunScheduler::skip_to(double progress) {
  skipped_steps_ =
      std::llround(progress * static_cast<double>(total_steps_)) - context_.loop.step_count;
  context_.loop.progress = compute_progress();
}

double RunScheduler::compute_progress() const {
  if (!has_time_limit()) {
    return static_cast<double>(context_.loop.step_count + skipped_steps_) /
           static_cast<double>(total_steps_);
  }
  const double elapsed = context_.timer.get_elapsed_seconds() - start_seconds_.value();
  const double remaining = get_remaining_seconds();
  return remaining > 0 ? std::lerp(start_progress_, 1.0, elapsed / (elapsed + remaining)) : 1;
}

void RunScheduler::report_estimated_duration(const StepRecord& record) const {
  // Progressive resizing makes early images smaller, and step time is proportional to image area.
  const Augmentation& augmentation = context_.plan.augmentation;
  const double initial_scale = augmentation.first_size;
  const double current_scale = augmentation.get_size_factor(context_.loop.progress);
  const double mean_area = 0.5 + (initial_scale * initial_scale + initial_scale + 1) / 6;
  const double minutes = record.step_seconds * mean_area / (current_scale * current_scale) *
                         static_cast<double>(get_remaining_steps()) / 60;
  if (minutes < 1) return;
  context_.observer.notice(fmt::format(
      "The {} steps will take about {}{}; --time sets a different length.",
      record.step + get_remaining_steps(),
      minutes < 120 ? fmt::format("{:.0f} min", minutes) : fmt::format("{:.1f} h", minutes / 60),
      context_.plan.early_stopping.patience > 0 ? ", or less with early stopping" : ""));
}

}  // namespace falconet
