#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

namespace falconet {

/// Linear warmup, then cosine decay. It is a function of progress from 0 to 1, not of the step, so
/// that a run with a time limit also completes the decay.
struct LearningRateSchedule {
  double lr = 0.001;              ///< The peak learning rate.
  double warmup_fraction = 0.05;  ///< The fraction of the run before the peak.
  double final_lr_factor = 0.01;  ///< The first and the last learning rate, divided by `lr`.

  double get_learning_rate(double progress) const {
    progress = std::clamp(progress, 0.0, 1.0);
    const double factor = progress < warmup_fraction
                              ? progress / warmup_fraction
                              : (1 + std::cos(std::numbers::pi * (progress - warmup_fraction) /
                                              (1 - warmup_fraction))) /
                                    2;
    return lr * (final_lr_factor + (1 - final_lr_factor) * factor);
  }
};

}  // namespace falconet
