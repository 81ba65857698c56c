#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("FindNan names the first op that produces a NaN") {
  const Tensor x = Tensor::of({2}, {0, -1}).with_grad();
  CHECK(std::isnan(sum(exp(log(x))).item()));
  const FindNan find_nan;
  CHECK_ERROR(exp(log(x)), "log: produced a NaN in its output [2]");
  CHECK_ERROR(x * Tensor::full({}, NAN), "multiply: input 1, [], already contains a NaN");
  // At 0, the derivative of sqrt is infinite and the derivative of square is 0.
  CHECK_ERROR(sum(sqrt(square(x))).backward(),
              "square: backward produced a NaN in the gradient of input 0");
}

}  // namespace
}  // namespace falconet
