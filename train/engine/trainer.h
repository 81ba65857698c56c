// The training loop and the training step, for every model and any number of processes.
#pragma once

#include "falconet/train/engine/gradient_accumulator.h"
#include "falconet/train/engine/hooks/hook.h"
#include "falconet/train/engine/plan.h"
#include "falconet/train/engine/run_state.h"

namespace falconet {

/// A step depends only on state(), the step index and the progress. Data order, augmentation and
/// sampling are functions of the seed and the batch index, so resuming needs no generator state.
class Trainer {
 public:
  /// `plan`, `dataset`, `team` and `timer` must outlive the trainer.
  Trainer(const Plan& plan, Detector detector, const Dataset& dataset, Team& team,
          PhaseTimer& timer);

  /// Runs steps from `loop` until a hook sets `loop.status`. Calls `hooks` in the given order.
  void run_training_loop(LoopState& loop, std::span<Hook* const> hooks);

  /// One weight update. `step_index` starts at 0, and `progress` goes from 0 to 1.
  StepRecord run_step(Index step_index, double progress);

  /// The detector to evaluate and save: the one with the EMA weights, unless EMA is disabled.
  Detector& get_output_detector() { return ema_ ? *ema_ : detector_; }

  /// The weights, the EMA weights and the optimizer state. The tensors are shared, not copied.
  NamedTensors state() const;
  /// Copies an earlier state() into the tensors. Throws unless all names and shapes match.
  void load_state(const NamedTensors& saved) const;

  /// False after a step has failed midway. state() must not be saved then.
  bool is_state_consistent() const { return state_consistent_; }
  /// Prevents state() from being saved, as after divergence.
  void invalidate_state() { state_consistent_ = false; }

  Loader& loader() { return loader_; }

 private:
  /// Sets the model's training mode for `progress`, and returns a record without losses.
  StepRecord begin_step(Index step_index, double progress);
  void end_step(StepRecord& record);
  Batch load_batch(Index batch_index, double progress);
  /// Adds the losses of one batch to the means in `record`. Throws if a loss is not finite.
  void record_losses(const Losses& losses, const Tensor& total, Index batch_index,
                     StepRecord& record);
  std::string format_file_names(Index first_batch_index, Index batch_count) const;

  const Plan& plan_;
  const Dataset& dataset_;
  PhaseTimer& timer_;
  Detector detector_;
  std::optional<Detector> ema_;
  Optimizer optimizer_;
  Loader loader_;
  GradientAccumulator accumulator_;
  Clock::time_point step_start_;
  bool state_consistent_ = true;
};

}  // namespace falconet
