#include "falconet/train/evaluation/evaluate.h"

#include <ranges>

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/io/input.h"

namespace falconet {

std::vector<std::vector<Prediction>> predict_dataset(const Detector& detector,
                                                     const Dataset& dataset,
                                                     const TtaOptions& tta_options) {
  validate(tta_options, detector);
  std::vector<std::vector<Prediction>> predictions(dataset.images.size());
  parallel_for(std::ssize(predictions), [&](Index i) {
    const Scene scene = load_scene(dataset.images[i], detector.blueprint().preprocessing,
                                   tta_options.get_max_scale());
    predictions[i] = predict(detector, scene, tta_options);
  });
  return predictions;
}

Scores compute_scores(const Dataset& ground_truth,
                      const std::vector<std::vector<Prediction>>& predictions, Task model_task) {
  return match_predictions(ground_truth, predictions, model_task)->compute_metrics();
}

Dataset read_evaluation_dataset(const Detector& detector, const Path& dataset_path,
                                ReadOptions options) {
  const Task task = options.task = detector.blueprint().labels;
  Dataset dataset = read_evaluation_set(dataset_path, options);
  // An instance segmentation model can be evaluated on boxes alone.
  require_labels(dataset, task == Task::masks ? Task::boxes : task, "this model");
  match_categories(dataset, detector.categories());
  return dataset;
}

Evaluation evaluate_and_analyze(const Detector& detector, const Dataset& dataset,
                                const TtaOptions& tta_options) {
  validate(tta_options, detector);
  const Blueprint& blueprint = detector.blueprint();
  Evaluation evaluation{.evaluator = make_evaluator(dataset, blueprint.labels)};
  std::vector<std::string> errors(dataset.images.size());
  parallel_for(std::ssize(dataset.images), [&](Index i) {
    Scene scene;
    try {
      scene = load_scene(dataset.images[i], blueprint.preprocessing, tta_options.get_max_scale());
    } catch (const Error& error) {
      errors[i] = get_error_cause(error, dataset.images[i].path);
      return;
    }
    evaluation.evaluator->process_image(i, predict(detector, scene, tta_options));
  });
  for (const auto& [record, error] : std::views::zip(dataset.images, errors)) {
    if (!error.empty()) evaluation.skipped_images.push_back({record.path, error + "; skipped"});
  }
  evaluation.scores = evaluation.evaluator->compute_metrics();
  evaluation.analysis = analyze_errors(*evaluation.evaluator, blueprint.shown_score);
  return evaluation;
}

Scores evaluate(const Detector& detector, const Dataset& dataset, const TtaOptions& tta_options) {
  Evaluation evaluation = evaluate_and_analyze(detector, dataset, tta_options);
  if (!evaluation.skipped_images.empty()) {
    const auto& [file, message] = evaluation.skipped_images.front();
    fail("evaluate: {} of {} images are unreadable, such as {}: {}",
         evaluation.skipped_images.size(), dataset.images.size(), file.string(), message);
  }
  return std::move(evaluation.scores);
}

}  // namespace falconet
