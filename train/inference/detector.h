// A model packaged for inference with its settings and categories, and the model file format.
#pragma once

#include "falconet/data/predictions/prediction.h"
#include "falconet/data/rgbd/scene.h"
#include "falconet/models/model.h"

namespace falconet {

class Detector {
 public:
  /// load() accepts model files with this format version or an earlier one.
  static constexpr int kFormatVersion = 2;

  /// Initializes the weights randomly. `settings` must have the key `model`, and may override any
  /// setting of that model.
  Detector(const SettingTexts& settings, std::vector<Category> categories, std::uint64_t seed = 0);

  static Detector load(const Path& path);
  void save(const Path& path) const;

  static bool is_model_file(const TensorFile& file);
  /// Reads the settings from a model file's metadata. `path` is used only in error messages.
  static SettingTexts read_settings(const TensorFile& file, const Path& path);

  /// Returns predictions by descending score, in the coordinates of the original image.
  /// Detections below `min_score` are dropped before their masks are computed. Thread-safe.
  std::vector<Prediction> predict(const Scene& scene, double min_score = 0) const;
  std::vector<Prediction> predict(const Image& image, double min_score = 0) const {
    return predict(Scene{image}, min_score);
  }

  /// The default score (confidence) threshold of `falconet predict`, saved in the model file.
  double shown_score() const { return shown_score_; }
  void set_shown_score(double threshold);

  /// The model is in evaluation mode, except during train().
  Model& model() const { return *model_; }
  const Blueprint& blueprint() const { return blueprint_; }
  const std::vector<Category>& categories() const { return categories_; }
  /// The resolved value of every model setting.
  const Settings& settings() const { return settings_; }

 private:
  Settings settings_;
  Blueprint blueprint_;
  std::vector<Category> categories_;
  std::unique_ptr<Model> model_;
  double shown_score_;
};

}  // namespace falconet
