// Keeps the images that a model was trained on out of its evaluation.
#pragma once

#include "falconet/train/evaluation/evaluate.h"

namespace falconet {

struct EvaluationSet {
  Dataset dataset;
  /// Says how the images relate to the model's training data. Empty if there is nothing to say.
  std::string description;
};

/// Reads a dataset as read_evaluation_dataset() does, and applies the split.json beside
/// `model_file`, unless options.eval_split is "train". Of the run's own data, it selects the images
/// that the run held out; of other data, all but the run's training images. Throws if none remains.
EvaluationSet read_held_out_set(const Detector& detector, const Path& model_file,
                                const Path& dataset_path, const ReadOptions& options = {});

}  // namespace falconet
