#pragma once

#include <fstream>

#include "falconet/train/engine/hooks/run_context.h"
#include "falconet/train/engine/loss_trend.h"
#include "falconet/train/report/page.h"

namespace falconet {

/// Appends a row to metrics.jsonl for each step and each evaluation, keeps their curves for the
/// report, and passes each step to the observer.
class MetricsHook final : public Hook {
 public:
  /// Drops the rows that were written after the checkpoint, because those steps will run again.
  MetricsHook(const RunContext& context, Index last_evaluation_step);

  void after_step(const StepRecord& record) override;
  void log_evaluation(const Scores& scores);

  const MetricHistory& history() const { return history_; }
  const LossTrend& loss_trend() const { return loss_trend_; }

 private:
  void write_row(std::string_view row);

  RunContext context_;
  std::ofstream file_;
  MetricHistory history_;
  LossTrend loss_trend_;
};

}  // namespace falconet
