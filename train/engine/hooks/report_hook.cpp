#include "falconet/train/engine/hooks/report_hook.h"

namespace falconet {

void ReportHook::between_steps() {
  constexpr double kIntervalSeconds = 30;
  if (context_.loop.status == RunStatus::training &&
      seconds_since(last_write_time_) > kIntervalSeconds)
    write_report();
}

void ReportHook::write_report() {
  const RunState state{context_.loop, evaluation_, context_.timer.phase_seconds()};
  write_file(context_.directory.report(),
             render_report(context_.plan, context_.data, state, metrics_.history()));
  last_write_time_ = Clock::now();
  context_.timer.record_lap(Phase::report);
}

}  // namespace falconet
