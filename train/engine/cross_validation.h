// K-fold cross-validation.
#pragma once

#include "falconet/train/engine/train.h"

namespace falconet {

struct CrossValidation {
  /// The scores of each fold's last weights. The best weights were selected on the same images, so
  /// their scores would be biased. Empty on ranks other than 0.
  std::vector<Scores> folds;
  bool stopped = false;  ///< If true, `folds` is incomplete.

  double mean_primary_metric() const;
};

/// Trains once per fold, in `output_directory`/fold-1, fold-2, ..., and writes folds.json. The
/// plan's run length applies to each fold.
CrossValidation cross_validate(const Plan& plan, const Dataset& data, const Folds& folds,
                               const Path& output_directory, TrainingObserver& observer,
                               Team& team = Team::get_single_process());

/// Keeps the finished folds, resumes the interrupted one, and trains the rest.
CrossValidation resume_folds(const SavedRun& run, const Dataset& data, TrainingObserver& observer,
                             Team& team = Team::get_single_process());

}  // namespace falconet
