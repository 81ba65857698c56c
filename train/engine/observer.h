#pragma once

#include "falconet/train/engine/phase_timer.h"
#include "falconet/train/evaluation/evaluate.h"

namespace falconet {

/// The metrics of one training step.
struct StepRecord {
  Index step = 0;  ///< Starts at 1.
  double epoch = 0;
  double loss = 0;
  std::vector<std::pair<std::string, double>> terms;  ///< The loss terms, by name.
  double lr = 0;                                      ///< The learning rate.
  double step_seconds = 0;  ///< From loading the batch to the end of the weight update.
  Index images = 0;         ///< The image count over all batches and ranks.
  Index positives = 0;      ///< The count of RoIs or priors that matched a ground-truth instance.
};

/// Callbacks for the progress of a run; the library itself prints nothing. Every rank receives
/// began() and wants_to_stop(). Only rank 0 receives the other calls.
class TrainingObserver {
 public:
  virtual ~TrainingObserver() = default;
  /// An informational message or a warning.
  virtual void notice(std::string_view /*message*/) {}
  /// The progress of a download of weights. `total_bytes` is 0 if it is unknown.
  virtual void downloading(Index /*downloaded_bytes*/, Index /*total_bytes*/) {}
  /// Called after setup, before the first step of a new or resumed run.
  virtual void began() {}
  /// Called after each step. `progress` goes from 0 to 1.
  virtual void stepped(const StepRecord& /*step*/, double /*progress*/) {}
  /// Called after each evaluation on the validation split.
  virtual void evaluated(Index /*step*/, const Scores& /*scores*/, bool /*is_best*/) {}
  /// Polled between steps. If true, the run saves a checkpoint and returns; resume() continues it.
  virtual bool wants_to_stop() const { return false; }
};

}  // namespace falconet
