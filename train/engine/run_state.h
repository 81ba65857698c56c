// The state of a run that a checkpoint stores, other than tensors.
#pragma once

#include "falconet/train/engine/phase_timer.h"
#include "falconet/train/evaluation/evaluate.h"

namespace falconet {

/// Checkpoints store the numeric value.
enum class RunStatus { training, stopped, finished, early_stopped };

/// True if there is nothing left to resume.
constexpr bool is_finished(RunStatus status) {
  return status == RunStatus::finished || status == RunStatus::early_stopped;
}

/// The position of the training loop, which is equal on all ranks.
struct LoopState {
  RunStatus status = RunStatus::training;
  Index step_count = 0;  ///< Completed steps.
  double progress = 0;   ///< The position in the schedule, from 0 to 1.
};

/// The persistent state of EvaluationHook.
struct EvaluationState {
  std::optional<Scores> best, last;  ///< A checkpoint keeps only what Scores::json() contains.
  Index best_step = 0;               ///< The latest step with the best primary metric.
  Index improved_step = 0;           ///< The earliest step with the best primary metric.
  Index last_step = 0;
  double last_progress = 0;
  double score_threshold = 0;  ///< The threshold with the best F1 in the last evaluation.
  Index image_count = 0;       ///< The validation subset of a timed run. 0 for the full split.
  std::string analysis_html;   ///< The report's error analysis of the best weights.
  double last_seconds = 0;     ///< The duration of one evaluation, including its checkpoint.
  double total_seconds = 0;
};

struct RunState {
  LoopState loop;
  EvaluationState evaluation;
  PhaseSeconds phase_seconds{};
};

}  // namespace falconet
