#include "console.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <utility>

#include "falconet/core/base/text.h"
#include "standard_streams.h"

namespace falconet::cli {
namespace {

constexpr Clock::time_point kNever{};
std::atomic<Clock::time_point> first_signal_time = kNever;

/// The first signal requests a stop, and a later one terminates the program. Signals within one
/// second count as one request, because `timeout` signals both the process and its process group.
/// SIGHUP never terminates, because the terminal and the shell each send one.
void handle_stop_signal(int signal) {
  Clock::time_point previous_time = kNever;
  if (first_signal_time.compare_exchange_strong(previous_time, Clock::now()) ||
      seconds_since(previous_time) < 1 || signal == SIGHUP)
    return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void set_stop_signal_handler(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, handler);
  // Under `nohup`, SIGHUP stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) std::signal(SIGHUP, handler);
}

std::string format_clock_time(double seconds) {
  const auto total_seconds = static_cast<Index>(std::min(seconds, 1e9));
  if (total_seconds < 3600) return fmt::format("{}:{:02}", total_seconds / 60, total_seconds % 60);
  return fmt::format("{}:{:02}:{:02}", total_seconds / 3600, total_seconds / 60 % 60,
                     total_seconds % 60);
}

}  // namespace

void print_problems(const std::vector<Problem>& problems) {
  constexpr size_t kMaxPrintedProblems = 50;
  for (const Problem& problem :
       std::span(problems).first(std::min(problems.size(), kMaxPrintedProblems))) {
    fmt::print(stderr, "warning: {}: {}\n", escape_control_characters(problem.file.string()),
               escape_control_characters(problem.message));
  }
  if (problems.size() > kMaxPrintedProblems)
    fmt::print(stderr, "warning: and {} more\n", problems.size() - kMaxPrintedProblems);
}

void print_profile(const Profile& profile) {
  constexpr double kMinTimeFraction = 0.002;
  const std::vector<Profile::Row> rows = profile.rows();
  double total = 0;
  double serial_total = 0;
  for (const Profile::Row& row : rows) {
    total += row.seconds;
    serial_total += row.serial_seconds;
  }
  if (total == 0) return;
  constexpr auto kColumns = "{:<34} {:<8} {:>8} {:>9.3f} {:>6.1f} {:>8.1f} {:>8}\n";
  fmt::print(stderr, "{:<34} {:<8} {:>8} {:>9} {:>6} {:>8} {:>8}\n", "Op", "Pass", "Calls",
             "Seconds", "%", "Serial %", "GFLOP/s");
  for (const Profile::Row& row : rows) {
    if (row.seconds < kMinTimeFraction * total) break;
    fmt::print(stderr, kColumns, row.name, row.pass == Pass::backward ? "backward" : "", row.calls,
               row.seconds, 100 * row.seconds / total, 100 * row.serial_seconds / total,
               row.flops > 0 ? fmt::format("{:.0f}", row.flops / row.seconds / 1e9) : "");
  }
  fmt::print(stderr, "Total: {:.3f} s\nSerial: {:.1f} % of the time\n", total,
             100 * serial_total / total);
}

ProgressBar::~ProgressBar() {
  if (first_signal_time.load() == kNever) set_stop_signal_handler(SIG_DFL);
  if (is_line_unterminated_) std::fputc('\n', stderr);
}

void ProgressBar::draw(double progress, std::string_view text, bool force) {
  using namespace std::chrono_literals;
  static const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (!force && Clock::now() - last_draw_time_ < (is_terminal ? 100ms : 15s)) return;
  last_draw_time_ = Clock::now();
  constexpr int kWidth = 16;
  clear_line();
  fmt::print(stderr, "[{:<{}}] {:3.0f}%  {}{}",
             std::string(static_cast<size_t>(progress * kWidth), '='), kWidth, 100 * progress, text,
             is_terminal ? "" : "\n");
  is_line_unterminated_ = is_terminal;
}

void ProgressBar::downloading(Index downloaded_bytes, Index total_bytes) {
  if (std::exchange(downloaded_bytes_, downloaded_bytes) == downloaded_bytes) return;
  draw(total_bytes > 0
           ? std::min(static_cast<double>(downloaded_bytes) / static_cast<double>(total_bytes), 1.0)
           : 0,
       fmt::format("downloading weights, {} MB", downloaded_bytes / 1'000'000),
       downloaded_bytes == total_bytes);
}

void ProgressBar::show_image_progress(Index finished_count, Index image_count) {
  const double progress = static_cast<double>(finished_count) / static_cast<double>(image_count);
  const double remaining_seconds = seconds_since(first_step_time_) * (1 - progress) / progress;
  draw(progress,
       fmt::format("{} of {} images  {} left", finished_count, image_count,
                   format_clock_time(remaining_seconds)),
       finished_count == image_count);
}

void ProgressBar::began() {
  first_step_time_ = Clock::now();
  set_stop_signal_handler(handle_stop_signal);
  step_count_ = 0;
}

void ProgressBar::stepped(const StepRecord& step, double progress) {
  if (++step_count_ == 1) {
    first_step_time_ = Clock::now();
    first_step_progress_ = progress;
  }
  const double weight = std::max(1 / static_cast<double>(step_count_), 0.05);
  smoothed_loss_ += weight * (step.loss - smoothed_loss_);
  smoothed_step_seconds_ += weight * (step.step_seconds - smoothed_step_seconds_);
  const double progress_delta = progress - first_step_progress_;
  const std::string eta =
      progress_delta > 0
          ? fmt::format("  {} left", format_clock_time(seconds_since(first_step_time_) *
                                                       (1 - progress) / progress_delta))
          : "";
  draw(progress,
       fmt::format("epoch {:.1f}  loss {:.3f}  {:.1f} images/s{}", step.epoch, smoothed_loss_,
                   static_cast<double>(step.images) / smoothed_step_seconds_, eta),
       step_count_ == 1 || progress >= 1);
}

void ProgressBar::evaluated(Index step, const Scores& scores, bool is_best) {
  notice(fmt::format("step {}: {}{}", step, scores.summary(), is_best ? "  best so far" : ""));
}

void ProgressBar::notice(std::string_view message) {
  clear_line();
  fmt::print(stderr, "{}\n", escape_control_characters(message));
}

bool ProgressBar::wants_to_stop() const { return first_signal_time.load() != kNever; }

void ProgressBar::clear_line() {
  if (is_line_unterminated_) write_unfiltered_error("\r\033[K");
  is_line_unterminated_ = false;
}

}  // namespace falconet::cli
