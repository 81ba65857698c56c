#pragma once

#include "falconet/train/engine/observer.h"

namespace falconet {

/// Work around the training step. Trainer::run_training_loop() makes these calls:
///
///   before_training
///   between_steps, (the step, after_step, between_steps)...
///
/// A hook decides only from the RunState and the clock, and the clock changes no result unless the
/// run has a time limit. A run resumed from any checkpoint therefore continues exactly as an
/// uninterrupted run would.
class Hook {
 public:
  Hook() = default;
  Hook(const Hook&) = delete;
  Hook& operator=(const Hook&) = delete;
  virtual ~Hook() = default;

  virtual void before_training() {}
  /// Called before the first step, between steps, and after the last step. A hook ends the loop by
  /// setting LoopState::status; the hooks after it are still called, and see that status.
  virtual void between_steps() {}
  virtual void after_step(const StepRecord& /*record*/) {}
  /// Called when a step or a hook has thrown, before the exception propagates.
  virtual void on_error() noexcept {}
};

}  // namespace falconet
