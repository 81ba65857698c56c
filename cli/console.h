// Prints progress and notices to standard error.
#pragma once

#include "falconet/core/runtime/profile.h"
#include "falconet/train/engine/train.h"

namespace falconet::cli {

/// Prints the first 50 problems as warnings, and the count of the rest.
void print_problems(const std::vector<Problem>& problems);

/// Prints a table of the slowest ops.
void print_profile(const Profile& profile);

/// Redraws a progress bar on a terminal, or prints a line every 15 seconds to a log. After began(),
/// SIGINT (Ctrl-C), SIGTERM and SIGHUP make the run save a checkpoint and stop.
class ProgressBar : public TrainingObserver {
 public:
  ~ProgressBar() override;

  void downloading(Index downloaded_bytes, Index total_bytes) override;

  /// The progress of inference. Call began() first, which starts the time estimate.
  void show_image_progress(Index finished_count, Index image_count);

  void began() override;
  void stepped(const StepRecord& step, double progress) override;
  void evaluated(Index step, const Scores& scores, bool is_best) override;
  void notice(std::string_view message) override;
  bool wants_to_stop() const override;

 private:
  /// Rate-limited, unless `force` is true.
  void draw(double progress, std::string_view text, bool force);
  void clear_line();
  bool is_line_unterminated_ = false;
  Clock::time_point first_step_time_;  ///< Of this process, for the time estimate.
  double first_step_progress_ = 0;
  Index step_count_ = 0;
  Index downloaded_bytes_ = 0;
  Clock::time_point last_draw_time_;
  double smoothed_loss_ = 0;
  double smoothed_step_seconds_ = 0;
};

}  // namespace falconet::cli
