#pragma once

#include <deque>

#include "falconet/core/base/index.h"

namespace falconet {

/// Compares the recent losses of a run with its initial loss. Gradient clipping and AdamW can keep
/// a diverged run finite for many steps, so a test for NaN is not enough.
class LossTrend {
 public:
  void add_step(double loss, Index positive_count);

  /// The loss of the first step that had positives; a batch of background has a much lower loss.
  double initial_loss() const { return initial_loss_; }
  double last_loss() const { return last_loss_; }

  /// True if 3 of the last 10 losses are over 1,000 times the initial loss. They need not be
  /// consecutive, because a diverged loss varies by orders of magnitude between steps.
  bool has_exploded() const;
  /// True if 7 of the last 10 losses are over 10 times the initial loss, or 2 are over 100 times. A
  /// run can recover from this, so it means divergence only at the end.
  bool is_elevated() const;

 private:
  Index count_recent_ratios_above(double threshold) const;

  double initial_loss_ = 0;
  Index initial_positive_count_ = 0;
  double last_loss_ = 0;
  std::deque<double> recent_ratios_;  ///< To the initial loss, newest first.
};

}  // namespace falconet
