// report.html: a self-contained page that needs no network and runs no script.
#pragma once

#include <map>

#include "falconet/train/engine/plan.h"
#include "falconet/train/engine/run_state.h"
#include "falconet/train/report/curve.h"

namespace falconet {

/// The logged metrics of a run, as curves over the step.
struct MetricHistory {
  Curve loss, learning_rate;
  std::map<std::string, Curve> loss_terms, validation_metrics;
};

std::string render_report(const Plan& plan, const Splits& data, const RunState& state,
                          const MetricHistory& history);

}  // namespace falconet
