// Checks a backward pass against central differences, (f(x + h) - f(x - h)) / 2h, in float64.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "falconet/core/tensor/tensor.h"

namespace falconet {

struct GradcheckOptions {
  double step = 1e-6;
  /// A derivative passes if |backward - numeric| <= atol + rtol |numeric|.
  double rtol = 1e-4;
  double atol = 1e-6;
  std::uint64_t seed = 0;
  std::vector<std::string> names;  ///< Input names for messages; by default, their indices.
};

struct GradcheckResult {
  bool passed = true;
  double worst_error = 0;  ///< The largest |backward - numeric|.
  std::string failure;     ///< Names the input, the element and both values of the worst failure.
};

using Function = std::function<Tensor(const std::vector<Tensor>&)>;

/// Checks the derivative with respect to every element of every input, on float64 copies of
/// `inputs`. The result may have any shape: it is reduced with fixed random weights.
GradcheckResult gradcheck(const Function& function, const std::vector<Tensor>& inputs,
                          const GradcheckOptions& options = {});

/// For functions with too many inputs to perturb one by one, such as a model's loss: checks the
/// derivative along `count` random unit directions through all `leaves` at once. The leaves are
/// float64, and are perturbed in place and restored. A direction that crosses a kink of the
/// function is resampled, up to 2 x `count` times in all. A failure names the first leaf, in
/// backward order, with an incorrect gradient; the faulty op is just after the op that uses that
/// leaf.
GradcheckResult gradcheck_directions(const std::function<Tensor()>& function,
                                     const std::vector<Tensor>& leaves, int count,
                                     const GradcheckOptions& options = {});

}  // namespace falconet
