#include "falconet/core/autograd/gradcheck.h"

#include <cmath>
#include <numeric>
#include <optional>

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/elementwise.h"

namespace falconet {
namespace {

using Values = std::vector<double>;
using LeafIndices = std::span<const size_t>;

Shape unravel_index(Index element, const Shape& shape) {
  Shape index = get_contiguous_strides(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    index[axis] = element / index[axis] % shape[axis];
  }
  return index;
}

std::string get_input_name(size_t input, const GradcheckOptions& options) {
  return input < options.names.size() ? options.names[input] : fmt::format("input {}", input);
}

/// Bisects `candidates`; is_incorrect(subset) tells whether any leaf of the subset has a bad
/// gradient.
std::optional<size_t> find_first_incorrect(LeafIndices candidates,
                                           const std::function<bool(LeafIndices)>& is_incorrect) {
  while (candidates.size() > 1) {
    const LeafIndices front = candidates.first(candidates.size() / 2);
    candidates = is_incorrect(front) ? front : candidates.subspan(front.size());
  }
  return is_incorrect(candidates) ? std::optional(candidates.front()) : std::nullopt;
}

/// Compares two derivatives of g = sum(weights function()): the backward pass's and a numeric one.
class Checker {
 public:
  /// Sets the leaves to their initial values plus t times a direction.
  using Perturbation = std::function<void(double t)>;

  struct OneSidedDerivatives {
    double left, right;
    double central() const { return (left + right) / 2; }
  };

  Checker(std::function<Tensor()> function, const std::vector<Tensor>& leaves,
          const GradcheckOptions& options, Random& random)
      : function_(std::move(function)), options_(options) {
    for (const Tensor& leaf : leaves) leaf.clear_grad();
    const Tensor output = function_();
    require(output.dtype() == DType::float64, "gradcheck: the function's result is not float64");
    const Tensor weights = output.count() == 1
                               ? Tensor::full(output.shape(), 1, DType::float64)
                               : Tensor::normal(output.shape(), 1, random, DType::float64);
    weights_ = weights.values();
    baseline_ = output.values();
    backward_order.resize(leaves.size());
    std::ranges::iota(backward_order, 0);
    auto next = backward_order.begin();
    const auto record_order = [&](const Node* node) {
      const auto is_this_leaf = [&](size_t i) { return leaves[i].node().get() == node; };
      const auto match = std::find_if(next, backward_order.end(), is_this_leaf);
      if (match != backward_order.end()) std::iter_swap(next++, match);
    };
    if (output.requires_grad()) backward(output, weights, record_order);
    for (const Tensor& leaf : leaves) {
      const Tensor gradient = leaf.grad();
      gradients.push_back(gradient.defined() ? gradient
                                             : Tensor::zeros(leaf.shape(), leaf.dtype()));
      leaf.clear_grad();
    }
  }

  OneSidedDerivatives compute_differences(const Perturbation& perturb) const {
    const NoGrad no_grad;
    const auto difference_quotient = [&](double t) {
      perturb(t);
      const Values perturbed = function_().values();
      require(perturbed.size() == baseline_.size(),
              "gradcheck: the result's shape changed with its input");
      // Subtracting before summing keeps the rounding of a long sum out of the difference.
      double change = 0;
      for (size_t i = 0; i < perturbed.size(); ++i)
        change += weights_[i] * (perturbed[i] - baseline_[i]);
      return change / t;
    };
    const OneSidedDerivatives derivatives{difference_quotient(-options_.step),
                                          difference_quotient(options_.step)};
    perturb(0);
    return derivatives;
  }

  bool is_close(double analytic, double numeric) const {
    return std::isfinite(numeric) &&
           std::abs(analytic - numeric) <= options_.atol + options_.rtol * std::abs(numeric);
  }

  void compare(double analytic, double numeric, std::string_view what) {
    const double error =
        std::isfinite(analytic - numeric) ? std::abs(analytic - numeric) : INFINITY;
    result.worst_error = std::max(result.worst_error, error);
    ++comparison_count;
    if (is_close(analytic, numeric)) return;
    ++failure_count;
    if (error <= worst_failure_) return;
    worst_failure_ = error;
    result.passed = false;
    result.failure = fmt::format("{}: backward gives {:.9g}, central differences give {:.9g}", what,
                                 analytic, numeric);
  }

  std::vector<Tensor> gradients;
  std::vector<size_t>
      backward_order;  ///< The leaves, in the order that the backward pass reaches them.
  GradcheckResult result;
  Index comparison_count = 0, failure_count = 0;

 private:
  std::function<Tensor()> function_;
  GradcheckOptions options_;
  Values weights_, baseline_;
  double worst_failure_ = 0;
};

}  // namespace

GradcheckResult gradcheck(const Function& function, const std::vector<Tensor>& inputs,
                          const GradcheckOptions& options) {
  std::vector<Tensor> leaves;
  leaves.reserve(inputs.size());
  for (const Tensor& input : inputs)
    leaves.push_back(input.detach().to(DType::float64).clone().with_grad());
  Random random(options.seed);
  Checker checker([&] { return function(leaves); }, leaves, options, random);
  for (size_t input = 0; input < leaves.size(); ++input) {
    const Tensor& leaf = leaves[input];
    for (Index i = 0; i < leaf.count(); ++i) {
      double& value = leaf.data<double>()[i];
      const double initial = value;
      const auto perturb = [&](double t) { value = initial + t; };
      checker.compare(checker.gradients[input].data<double>()[i],
                      checker.compute_differences(perturb).central(),
                      fmt::format("{}, element {} = {:.4g}", get_input_name(input, options),
                                  unravel_index(i, leaf.shape()), initial));
    }
  }
  if (!checker.result.passed)
    checker.result.failure += fmt::format("; {} of {} elements are incorrect",
                                          checker.failure_count, checker.comparison_count);
  return checker.result;
}

GradcheckResult gradcheck_directions(const std::function<Tensor()>& function,
                                     const std::vector<Tensor>& leaves, int count,
                                     const GradcheckOptions& options) {
  std::vector<Tensor> initial_values;
  Index element_count = 0;
  for (const Tensor& leaf : leaves) {
    require(leaf.dtype() == DType::float64 && leaf.requires_grad(),
            "gradcheck_directions: input {} is not a float64 leaf", initial_values.size());
    initial_values.push_back(leaf.detach().clone());
    element_count += leaf.count();
  }
  Random random(options.seed);
  Checker checker(function, leaves, options, random);
  const double bound =
      std::sqrt(3.0 / static_cast<double>(element_count));  // Gives an expected norm of 1.
  std::vector<Tensor> direction;
  // The analytic and numeric derivatives along the direction, restricted to a subset of the leaves.
  const auto compute_derivatives = [&](LeafIndices subset) {
    double analytic = 0;
    for (const size_t i : subset) {
      const double* gradient = checker.gradients[i].data<double>();
      analytic = std::inner_product(gradient, gradient + leaves[i].count(),
                                    direction[i].data<double>(), analytic);
    }
    const auto perturb = [&](double t) {
      const auto displace = [t](double initial, double step) { return initial + t * step; };
      for (const size_t i : subset)
        kernels::map_into<double>(leaves[i], displace, initial_values[i], direction[i]);
    };
    return std::pair(analytic, checker.compute_differences(perturb));
  };
  const auto is_incorrect = [&](LeafIndices subset) {
    const auto [analytic, finite_differences] = compute_derivatives(subset);
    return !checker.is_close(analytic, finite_differences.central());
  };

  for (int checked = 0, resamples_left = 2 * count; checked < count && checker.result.passed;) {
    direction.clear();
    for (const Tensor& leaf : leaves)
      direction.push_back(Tensor::uniform(leaf.shape(), -bound, bound, random, DType::float64));
    const auto [analytic, finite_differences] = compute_derivatives(checker.backward_order);
    // Among a million ReLUs, one may switch within the step. The two one-sided derivatives then
    // disagree with each other, and their mean says nothing about the backward pass.
    if (!checker.is_close(finite_differences.left, finite_differences.right) &&
        resamples_left-- > 0)
      continue;
    checker.compare(analytic, finite_differences.central(), fmt::format("direction {}", checked++));
  }
  if (checker.result.passed) return checker.result;
  if (const std::optional<size_t> leaf = find_first_incorrect(checker.backward_order, is_incorrect))
    checker.result.failure += "; going backward, the first incorrect gradient is that of " +
                              get_input_name(*leaf, options);
  return checker.result;
}

}  // namespace falconet
