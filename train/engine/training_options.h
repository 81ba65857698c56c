// The options of a training run other than those of the model. docs/settings.md lists their keys.
#pragma once

#include "falconet/data/datasets/read.h"
#include "falconet/data/transforms/augmentation.h"
#include "falconet/train/optim/learning_rate_schedule.h"
#include "falconet/train/optim/optimizer.h"

namespace falconet {

/// A number whose default is computed later, from other settings, the dataset or the initial
/// weights. Any assignment disables that default, even an assignment of the current value.
template <class T>
struct Overridable {
  explicit Overridable(T initial_value) : value(initial_value) {}

  Overridable& operator=(T new_value) {
    value = new_value;
    is_assigned = true;
    return *this;
  }
  operator T() const { return value; }

  T value;
  bool is_assigned = false;
};

/// At most one field may be positive. If all are 0, train() chooses the epochs from the dataset.
struct RunLength {
  double epochs = 0;
  int steps = 0;
  double seconds = 0;

  bool is_specified() const { return epochs > 0 || steps > 0 || seconds > 0; }
};

struct EarlyStoppingOptions {
  /// Epochs without an improvement of the primary metric. 0 disables early stopping.
  Overridable<double> patience{0};
  /// Unless 0, a plateau skips to this final fraction of the schedule instead of ending the run.
  Overridable<double> cooldown_fraction{0};
};

enum class PrecisionChoice { fastest, float32, bfloat16 };

struct TrainingOptions {
  static constexpr int kMaxEvaluations = 1'000'000;

  std::string data, validation_data;  ///< Paths. Empty for a dataset in memory.
  ReadOptions read_options;
  int cache_megabytes = 1024;
  Augmentation augmentation;

  std::string weights = "auto";  ///< `auto`, `none`, a safetensors file or a Hugging Face name.
  int seed = 0;
  PrecisionChoice precision_choice = PrecisionChoice::fastest;
  RunLength length;
  int batch_size = 4;
  int batches_per_step = 1;  ///< Gradient accumulation, in total over all ranks.

  OptimizerOptions optimizer;
  LearningRateSchedule schedule;
  Overridable<double> backbone_learning_rate_factor{1};
  /// The root mean square of backbone weights that the learning rate was tuned for, or 0.
  double backbone_reference_rms = 0;
  double frozen_backbone_fraction = 0;                ///< Of the run, at the start.
  Overridable<double> frozen_batch_norm_fraction{0};  ///< Of the run, at the end.
  /// The window of the weights' exponential moving average (EMA), as a fraction of the steps so
  /// far. 0 disables the EMA.
  double ema_fraction = 0.05;

  EarlyStoppingOptions early_stopping;
  Overridable<int> max_evaluations{8};
  double checkpoint_interval_seconds = 180;

  /// Binds every field to its key. Clears `is_assigned` of each Overridable, and returns the keys
  /// of those that had it set.
  std::vector<std::string> bind(Settings& settings);
};

}  // namespace falconet
