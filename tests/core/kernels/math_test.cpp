#include "falconet/core/kernels/simd/instruction_set.h"
#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

/// The maximum relative error of the float32 `op` against `exact`, over all instruction sets.
double measure_max_error(Tensor (*op)(const Tensor&), double (*exact)(double), const Tensor& x) {
  double max_error = 0;
  const std::string default_set = get_instruction_set();
  const std::vector<double> inputs = x.values();
  for (const std::string& set : get_instruction_sets()) {
    use_instruction_set(set);
    const std::vector<double> results = op(x).values();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const double error = std::abs(results[i] / exact(inputs[i]) - 1);
      if (!(error <= max_error)) max_error = error;
    }
  }
  use_instruction_set(default_set);
  return max_error;
}

TEST_CASE("float32 elementary functions are accurate to 4 ULP") {
  constexpr double kTolerance = 4 * 0x1p-23;
  Random random(0);
  for (const double magnitude : {1e-4, 1.0, 10.0, 86.0}) {
    CAPTURE(magnitude);
    const Tensor x = Tensor::uniform({20001}, -magnitude, magnitude, random);
    CHECK(measure_max_error(exp, std::exp, x) < kTolerance);
    CHECK(measure_max_error(tanh, std::tanh, x) < kTolerance);
    CHECK(measure_max_error(
              sigmoid, [](double v) { return 1 / (1 + std::exp(-v)); }, x) < kTolerance);
    CHECK(measure_max_error(
              softplus, [](double v) { return std::log1p(std::exp(v)); }, x) < kTolerance);
    CHECK(measure_max_error(log, std::log, where(x > 0, exp(x) + 1e-6, exp(x) * (1 - 1e-6))) <
          kTolerance);
  }
}

TEST_CASE("elementary functions handle overflow, underflow, infinity and NaN") {
  const double infinity = INFINITY;
  const auto evaluate = [](Tensor (*op)(const Tensor&), double x) {
    return op(Tensor::full({37}, x)).values()[3];
  };
  CHECK(evaluate(exp, 0) == 1);
  CHECK(evaluate(exp, 88.7) == doctest::Approx(std::exp(88.7F)));
  CHECK(evaluate(exp, 88.8) == infinity);
  CHECK(evaluate(exp, infinity) == infinity);
  CHECK(evaluate(exp, -infinity) == 0);
  CHECK(evaluate(log, 1) == 0);
  CHECK(evaluate(log, 0) == -infinity);
  CHECK(evaluate(log, infinity) == infinity);
  CHECK(evaluate(log, 0x1p-140) == doctest::Approx(-140 * std::log(2.0)));
  CHECK(std::isnan(evaluate(log, -1)));
  CHECK(evaluate(tanh, -infinity) == -1);
  CHECK(evaluate(sigmoid, -1e30) == 0);
  for (Tensor (*op)(const Tensor&) : {exp, log, tanh, sigmoid, softplus})
    CHECK(std::isnan(evaluate(op, NAN)));

  const Tensor bases = Tensor::of({3}, {-2, 0, 3});
  check_close(pow(bases, 3).values(), {-8, 0, 27});
  check_close(pow(bases, 0).values(), {1, 1, 1});
  CHECK(std::isnan(pow(bases, 0.5).values()[0]));
}

}  // namespace
}  // namespace falconet
