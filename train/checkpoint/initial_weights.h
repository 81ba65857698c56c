// Initializes a model from pretrained weights.
#pragma once

#include "falconet/models/backbones/resnet.h"
#include "falconet/models/model.h"

namespace falconet {

/// An ImageNet classifier with timm's or torchvision's names, a torchvision R-CNN, or a Falconet
/// model.
class InitialWeights {
 public:
  explicit InitialWeights(const Path& path);

  /// The settings that give a model the architecture of these weights. For a Falconet model whose
  /// `model` and `preset` do not conflict with `overrides`, these are the saved settings. If only
  /// `model` conflicts, they are the saved settings that the requested model also has. Otherwise
  /// they are only `backbone.name`.
  SettingTexts infer_settings(const SettingTexts& overrides) const;

  /// Loads a classifier into each backbone, or a detector into the whole model. Layers saved for a
  /// different class count keep their current weights. Throws on any other mismatch.
  void load_into(Model& model, const std::string& backbone) const;

 private:
  Path path_;
  TensorFile file_;
  std::optional<std::string> backbone_;
};

}  // namespace falconet
