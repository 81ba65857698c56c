// What `falconet gradcheck` runs: every op in the op table, and every model's whole loss.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace falconet {

struct CheckReport {
  std::string name;        ///< An op's function, or MODEL/PRESET.
  double worst_error = 0;  ///< Of the float64 backward pass against central differences.
  /// Of the float32 results and gradients against float64, on each instruction set: the largest
  /// difference over the largest value. Empty for a model.
  std::optional<double> fast_error;
  std::string failure;  ///< Empty if it passed.
};

/// Runs the checks whose names contain `filter`, and reports each when it finishes. It switches the
/// instruction set, so nothing else may be running.
void run_self_checks(std::string_view filter,
                     const std::function<void(const CheckReport&)>& report);

}  // namespace falconet
