// The entry points of training. They set up a run and its hooks; trainer.cpp has the loop.
#pragma once

#include "falconet/train/checkpoint/checkpoint.h"
#include "falconet/train/checkpoint/run_directory.h"
#include "falconet/train/checkpoint/saved_run.h"
#include "falconet/train/engine/observer.h"

namespace falconet {

/// On ranks other than 0, only `status` and `steps` are set.
struct TrainingResult {
  RunStatus status = RunStatus::finished;
  Index steps = 0;
  std::optional<Scores> best, last;  ///< Empty if the run had no evaluation.
  Path best_model, report;
};

/// Trains a model and writes the run to `output_directory`. A time limit counts from `start_time`.
/// It includes the final evaluation, checkpoint and report, but not a download.
TrainingResult train(const Plan& plan, const Splits& data, const Path& output_directory,
                     TrainingObserver* observer = nullptr,
                     Clock::time_point start_time = Clock::now(),
                     Team& team = Team::get_single_process());

/// Continues from the last checkpoint; a timed run gets the time that remained at that checkpoint.
/// For a finished run, only returns the result. Throws if the checkpoint is missing but a model was
/// saved, if `data` differs from the run's original data other than in corrupt images, or if a
/// setting of `run.plan` was changed that open_run() would not accept as an override.
TrainingResult resume(const SavedRun& run, const Splits& data, TrainingObserver* observer = nullptr,
                      Clock::time_point start_time = Clock::now(),
                      Team& team = Team::get_single_process());

}  // namespace falconet
