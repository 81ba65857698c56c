#pragma once

#include "falconet/models/registry.h"
#include "falconet/train/engine/dataset_statistics.h"
#include "falconet/train/inference/detector.h"
#include "falconet/train/tools/demo.h"

namespace falconet::testing {

/// A tiny model with noise added to its weights, so that its scores differ and its boxes move.
inline Detector make_perturbed_model(const std::string& model, SettingTexts settings = {}) {
  settings.emplace("model", model);
  Settings lookup(settings);
  settings.merge(SettingTexts(resolve_family(lookup).miniature));
  const Dataset dataset = generate_data(Plan(settings).blueprint.labels, 6, 64, 1);
  Detector detector(settings, dataset.categories);
  detector.model().fit_to(compute_dataset_statistics({dataset, dataset}));
  Random random(1);
  for (const auto& [name, tensor] : detector.model().tensors())
    tensor.add_from(Tensor::normal(tensor.shape(), 0.03, random));
  return detector;
}

}  // namespace falconet::testing
