#pragma once

#include <ranges>

#include "falconet/core/autograd/autograd.h"
#include "falconet/train/distributed/gradient_reducer.h"
#include "falconet/train/engine/observer.h"

namespace falconet {

/// Combines the batches of one step, whether they run one after another or on several ranks: their
/// gradients, their losses and their updates of batch norm's running statistics. With one batch per
/// step it has nothing to do.
class GradientAccumulator {
 public:
  /// `model`, `team` and `timer` must outlive the accumulator. Throws unless `batches_per_step` is
  /// a multiple of the world size.
  GradientAccumulator(const Module& model, int batches_per_step, Team& team, PhaseTimer& timer);

  /// Returns the indices of the batches that this rank computes in the step.
  std::ranges::iota_view<Index, Index> begin_step(Index step_index);
  /// For backward(). In this rank's last batch, it starts the all-reduce of finished gradients.
  GradientReadyCallback get_gradient_callback();
  void end_batch();
  /// Waits for the all-reduce, and sums the losses in `record` over the ranks.
  void end_step(StepRecord& record);

 private:
  /// Updates the running statistics by the mean of the updates that each batch would make alone, so
  /// that the result does not depend on which rank computed which batch.
  class BatchNormStatsAccumulator {
   public:
    explicit BatchNormStatsAccumulator(const Module& model);
    /// Adds the latest batch's update to the sum, and restores the statistics of the step's start.
    void accumulate_and_restore();
    void apply_mean_update(Team& team, int batch_count);

   private:
    std::vector<float*> statistics_;
    std::vector<float> initial_values_, update_sums_;
  };

  void all_reduce_losses(StepRecord& record) const;

  const Module& model_;
  int batches_per_step_;
  Team& team_;
  PhaseTimer& timer_;
  std::optional<GradientReducer> reducer_;               ///< Only with several ranks.
  std::optional<BatchNormStatsAccumulator> batch_norm_;  ///< Only with several batches per step.
  Index remaining_batch_count_ = 0;
};

}  // namespace falconet
