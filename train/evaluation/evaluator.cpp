#include "falconet/train/evaluation/evaluator.h"

#include <array>

#include "falconet/core/runtime/parallel.h"
#include "falconet/train/evaluation/coco_evaluator.h"
#include "falconet/train/evaluation/grasp_evaluator.h"

namespace falconet {
namespace {

using EvaluatorFactory = std::unique_ptr<Evaluator> (*)(const Dataset&, Task, PredictionLists);

/// The first entry is the default; the last entry whose task the dataset has takes priority.
constexpr auto kEvaluators = std::to_array<std::pair<Task, EvaluatorFactory>>({
    {Task::boxes, make_coco_evaluator},  // Also masks and keypoints.
    {Task::grasps, make_grasp_evaluator},
});

}  // namespace

std::unique_ptr<Evaluator> make_evaluator(const Dataset& ground_truth, Task model_task,
                                          PredictionLists known_predictions) {
  EvaluatorFactory selected = kEvaluators.front().second;
  for (const auto& [task, factory] : kEvaluators) {
    if (ground_truth.has(task)) selected = factory;
  }
  return selected(ground_truth, model_task, known_predictions);
}

std::unique_ptr<Evaluator> match_predictions(const Dataset& ground_truth,
                                             PredictionLists predictions, Task model_task) {
  require(predictions.size() == ground_truth.images.size(),
          "match_predictions: {} lists of predictions for {} images", predictions.size(),
          ground_truth.images.size());
  std::unique_ptr<Evaluator> evaluator = make_evaluator(ground_truth, model_task, predictions);
  parallel_for(std::ssize(predictions),
               [&](Index i) { evaluator->process_image(i, predictions[i]); });
  return evaluator;
}

}  // namespace falconet
