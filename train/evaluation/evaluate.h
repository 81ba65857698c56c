// Evaluation of a detector, or of its predictions, against a dataset's ground truth.
#pragma once

#include <vector>

#include "falconet/data/datasets/read.h"
#include "falconet/train/evaluation/evaluator.h"
#include "falconet/train/inference/tta.h"

namespace falconet {

/// The result of evaluating a detector. It refers to the dataset, which must outlive it.
struct Evaluation {
  std::unique_ptr<Evaluator> evaluator;
  Scores scores;
  ErrorAnalysis analysis;
  std::vector<Problem> skipped_images;  ///< Unreadable images, which no result includes.
};

/// Returns one list per image of `dataset`, with labels that index the detector's categories.
std::vector<std::vector<Prediction>> predict_dataset(const Detector& detector,
                                                     const Dataset& dataset,
                                                     const TtaOptions& tta_options = {});

/// Computes the metrics with the Evaluator for `ground_truth`. `predictions` has one list per
/// image, with labels that index the categories of `ground_truth`. `model_task` is evaluated even
/// if no prediction has its output, provided that the ground truth does.
Scores compute_scores(const Dataset& ground_truth,
                      const std::vector<std::vector<Prediction>>& predictions,
                      Task model_task = Task::boxes);

/// Reads the split that read_evaluation_set() selects, and remaps its labels to the detector's
/// categories.
Dataset read_evaluation_dataset(const Detector& detector, const Path& dataset_path,
                                ReadOptions options = {});

/// Predicts and matches one image at a time, so that no mask outlives its image. The labels of
/// `dataset` must index the detector's categories; see read_evaluation_dataset().
Evaluation evaluate_and_analyze(const Detector& detector, const Dataset& dataset,
                                const TtaOptions& tta_options = {});

/// The scores of evaluate_and_analyze(). Throws if an image is unreadable.
Scores evaluate(const Detector& detector, const Dataset& dataset,
                const TtaOptions& tta_options = {});

}  // namespace falconet
