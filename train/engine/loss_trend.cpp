#include "falconet/train/engine/loss_trend.h"

#include <algorithm>

namespace falconet {
namespace {

constexpr Index kMaxRecentStepCount = 10;

}  // namespace

void LossTrend::add_step(double loss, Index positive_count) {
  last_loss_ = loss;
  if (initial_positive_count_ == 0) {
    initial_loss_ = loss;
    initial_positive_count_ = positive_count;
    return;
  }
  // A trained model's loss can be near 0 on one batch, so the reference is at least 1. A loss may
  // be a sum over the positives, so the reference grows with their count.
  const double count_ratio =
      static_cast<double>(positive_count) / static_cast<double>(initial_positive_count_);
  recent_ratios_.push_front(loss / (std::max(initial_loss_, 1.0) * std::max(count_ratio, 1.0)));
  if (std::ssize(recent_ratios_) > kMaxRecentStepCount) recent_ratios_.pop_back();
}

bool LossTrend::has_exploded() const { return count_recent_ratios_above(1000) >= 3; }

bool LossTrend::is_elevated() const {
  return count_recent_ratios_above(10) >= 7 || count_recent_ratios_above(100) >= 2;
}

Index LossTrend::count_recent_ratios_above(double threshold) const {
  return std::ranges::count_if(recent_ratios_, [&](double ratio) { return ratio > threshold; });
}

}  // namespace falconet
