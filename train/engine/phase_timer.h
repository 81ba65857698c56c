// Attributes the wall-clock time of a run to phases.
#pragma once

#include <array>
#include <chrono>
#include <numeric>
#include <utility>

namespace falconet {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

enum class Phase { setup, load, forward, backward, all_reduce, update, evaluate, save, report };
inline constexpr std::array kPhaseNames{"Setup",      "Data loading",        "Forward",
                                        "Backward",   "Gradient all-reduce", "Optimizer step",
                                        "Evaluation", "Checkpointing",       "Reporting"};

/// Indexed by Phase.
using PhaseSeconds = std::array<double, kPhaseNames.size()>;

/// Assigns every interval to exactly one phase, so that the phases sum to the elapsed time.
class PhaseTimer {
 public:
  /// `initial_seconds` is the time that a resumed run had used before.
  explicit PhaseTimer(Clock::time_point start, const PhaseSeconds& initial_seconds = {})
      : lap_start_(start), phase_seconds_(initial_seconds) {}

  /// Adds the seconds since the previous call to `phase`, and returns them.
  double record_lap(Phase phase) {
    const Clock::time_point now = Clock::now();
    const double seconds =
        std::chrono::duration<double>(now - std::exchange(lap_start_, now)).count();
    phase_seconds_[std::to_underlying(phase)] += seconds;
    return seconds;
  }

  double get_elapsed_seconds() const {
    return std::reduce(phase_seconds_.begin(), phase_seconds_.end(), seconds_since(lap_start_));
  }
  const PhaseSeconds& phase_seconds() const { return phase_seconds_; }

 private:
  Clock::time_point lap_start_;
  PhaseSeconds phase_seconds_;
};

}  // namespace falconet
