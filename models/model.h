// The interface between a model and the trainer.
#pragma once

#include <functional>
#include <memory>

#include "falconet/core/base/settings.h"
#include "falconet/core/structures/batch.h"
#include "falconet/layers/detection/instances.h"
#include "falconet/layers/modules/module.h"
#include "falconet/models/sampling.h"

namespace falconet {

struct Losses {
  struct Term {
    std::string name;
    Tensor value;
  };

  std::vector<Term> terms;
  Index positives = 0;  ///< The number of RoIs or priors that are matched with the ground truth.
  /// Optional: the targets behind the terms, for inspection and for reference implementations.
  NamedTensors targets;

  Tensor total() const;
};

/// Statistics of the training set, on which a model's defaults may depend.
struct DatasetStatistics {
  bool has_masks = false;
  bool has_depth = false;
  bool has_clouds = false;
  double enclosing_crop = 0;  ///< The center crop that contains the ground truth, or 0.
  double object_size = 1;     ///< The median of an object's longer side over its image's.
  double small_class_size =
      1;  ///< The lower quartile, over classes, of the median relative sqrt(w h).
  int median_image_size = 0;   ///< The median longer side of the images.
  Index max_object_count = 0;  ///< The most objects in one training or validation image.
  std::vector<Pose> poses;     ///< The ground-truth poses, subsampled evenly if there are many.
};

class Model : public Module {
 public:
  /// Fits what gradient descent does not train, such as anchors. Called before weights are loaded.
  virtual void fit_to(const DatasetStatistics& /*statistics*/) {}

  virtual Losses loss(const Batch& batch, Sampling& sampling) const = 0;

  /// The forward pass and the post-processing for one image, in tensor ops. Inference runs it, and
  /// the ONNX export traces it. In eval mode, several threads may call it at once.
  virtual Instances detect_image(const ImageInput& input) const;

  /// The detections of each image, in descending order of score: detect_image() under NoGrad. A
  /// model whose post-processing cannot be tensor ops overrides this instead, and does not export.
  virtual std::vector<std::vector<Detection>> detect(const Batch& batch) const;

  /// The backbones, which can be initialized from an ImageNet classifier.
  virtual std::vector<Module*> trunks() = 0;

  /// The name prefixes of the weights whose shapes depend on the number of classes.
  virtual std::vector<std::string> class_layers() const = 0;
};

/// A model's resolved configuration, which builds the model once the classes are known.
struct Blueprint {
  Preprocessing preprocessing;
  Task labels = Task::boxes;
  int mini_mask_size = 0;     ///< 0 keeps ground-truth masks at the input resolution.
  double shown_score = 0.5;   ///< The score threshold for display, until a run has tuned it.
  SettingTexts recipe;        ///< The model's defaults for the training settings.
  SettingTexts from_scratch;  ///< Defaults that override the preset's for random initialization.
  /// Optional: defaults that depend on the dataset.
  std::function<SettingTexts(const DatasetStatistics&)> adapt;
  /// Dataset-dependent settings that fine-tuning does not inherit from the initial model.
  std::vector<std::string> not_inherited;
  std::function<std::unique_ptr<Model>(const std::vector<Category>&, Random&)> build;
};

void bind(Settings& settings, Preprocessing& preprocessing);

}  // namespace falconet
