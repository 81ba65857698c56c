#include "falconet/train/engine/training_options.h"

namespace falconet {
namespace {

void bind_run_length(Settings& s, RunLength& length) {
  s.bind("train.epochs", length.epochs, {0, 1e6}, "Run length in epochs. 0 leaves it unspecified");
  s.bind("train.steps", length.steps, {0, 2e9}, "Run length in steps. 0 leaves it unspecified");
  s.bind("train.seconds", length.seconds, {0, 1e9},
         "Run length in seconds. 0 leaves it unspecified");
  require_setting((length.epochs > 0) + (length.steps > 0) + (length.seconds > 0) <= 1,
                  "give only one of train.epochs, train.steps and train.seconds");
}

void bind_optimizer(Settings& s, OptimizerOptions& optimizer, LearningRateSchedule& schedule) {
  s.bind("train.optimizer", optimizer.kind, {"sgd", "adamw", "muon"}, "Optimizer");
  s.bind("train.lr", schedule.lr, {0, 100}, "Peak learning rate");
  s.bind("train.warmup", schedule.warmup_fraction, {0, 0.9},
         "Fraction of the run with a linear learning rate warmup");
  s.bind("train.final_lr_factor", schedule.final_lr_factor, {0, 1},
         "Final learning rate divided by train.lr. 1 gives a constant schedule");
  s.bind("train.momentum", optimizer.momentum, {0, 0.9999},
         "Momentum of SGD and Muon, and beta1 of AdamW");
  s.bind("train.beta2", optimizer.beta2, {0, 0.999999}, "Beta2 of AdamW");
  require_setting(
      optimizer.epsilon == OptimizerOptions().epsilon,
      "Plan: optimizer.epsilon is {}, but a run directory cannot store it, so it must stay {}",
      optimizer.epsilon, OptimizerOptions().epsilon);
  s.bind("train.weight_decay", optimizer.weight_decay, {0, 10},
         "Weight decay of all parameters except biases and normalization scales");
  s.bind("train.clip_norm", optimizer.clip_norm, {0, 1e9},
         "Maximum gradient norm. 0 disables gradient clipping");
}

}  // namespace

std::vector<std::string> TrainingOptions::bind(Settings& s) {
  std::vector<std::string> assigned_keys;
  const auto bind_overridable = [&](const char* key, auto& field, Settings::Limits limits,
                                    const char* help) {
    s.bind(key, field.value, limits, help);
    if (std::exchange(field.is_assigned, false)) assigned_keys.emplace_back(key);
  };

  s.bind("data.train", data, "Path of the training dataset");
  s.bind("data.val", validation_data, "Path of a separate validation dataset");
  falconet::bind(s, read_options);
  s.bind("data.cache_mb", cache_megabytes, {0, 1e7}, "Size of the decoded image cache in MB");
  falconet::bind(s, augmentation);

  s.bind("train.weights", weights,
         "Initial weights: auto, none, a safetensors file or a Hugging Face name");
  s.bind("train.seed", seed, {0, 2147483647},
         "Random seed for initialization, data order, augmentation and sampling");
  s.bind("train.precision", precision_choice, {"auto", "fp32", "bf16"},
         "Precision of matrix products in training. auto selects the faster one on this CPU");
  bind_run_length(s, length);
  s.bind("train.batch_size", batch_size, {1, 4096}, "Images per batch");
  s.bind("train.accumulate", batches_per_step, {1, 4096},
         "Gradient accumulation: batches per step, in total over all ranks");
  bind_optimizer(s, optimizer, schedule);
  s.bind("train.head_only", frozen_backbone_fraction, {0, 1},
         "Initial fraction of the run in which the backbone is frozen");
  bind_overridable("train.fixed_statistics", frozen_batch_norm_fraction, {0, 1},
                   "Final fraction of the run in which batch norm uses frozen running statistics");
  bind_overridable("train.backbone_lr_factor", backbone_learning_rate_factor, {0, 100},
                   "Learning rate multiplier of the backbone's parameter group");
  s.bind("train.backbone_weight_size", backbone_reference_rms, {0, 100},
         "Reference RMS of backbone weights. Smaller initial weights lower the default of "
         "train.backbone_lr_factor in proportion. 0 disables this");
  s.bind("train.average", ema_fraction, {0, 1},
         "Window of the weights' exponential moving average (EMA), as a fraction of the steps. "
         "0 disables EMA");
  bind_overridable("train.patience", early_stopping.patience, {0, 1e6},
                   "Early stopping: epochs without a better primary metric. 0 disables it");
  bind_overridable(
      "train.cool_down", early_stopping.cooldown_fraction, {0, 1},
      "On early stopping, skip to this final fraction of the schedule. 0 stops at once");
  bind_overridable("train.evaluations", max_evaluations, {0, kMaxEvaluations},
                   "Maximum number of evaluations in a run. 0 disables evaluation");
  require_setting(early_stopping.patience == 0 || max_evaluations > 0,
                  "train.patience requires train.evaluations to be at least 1");
  s.bind("train.save_seconds", checkpoint_interval_seconds, {0, 1e9},
         "Maximum interval between checkpoints in seconds");
  return assigned_keys;
}

}  // namespace falconet
