#pragma once

#include "falconet/train/engine/hooks/metrics_hook.h"

namespace falconet {

/// Writes report.html at the start of a run and then every 30 seconds.
class ReportHook final : public Hook {
 public:
  ReportHook(const RunContext& context, const EvaluationState& evaluation,
             const MetricsHook& metrics)
      : context_(context), evaluation_(evaluation), metrics_(metrics) {}

  void before_training() override { write_report(); }
  void between_steps() override;

  /// Also called by the CheckpointHook, before each checkpoint.
  void write_report();

 private:
  RunContext context_;
  const EvaluationState& evaluation_;
  const MetricsHook& metrics_;
  Clock::time_point last_write_time_;
};

}  // namespace falconet
