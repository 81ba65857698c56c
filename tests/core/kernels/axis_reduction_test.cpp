#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("max routes its gradient to the first maximum and propagates NaN") {
  for (const int axis : {0, 1}) {
    std::vector<double> values(40, 1.0);
    values[21] = values[38] = 5;
    const Tensor row = Tensor::of({1, 40}, values);
    const Tensor rows = concatenate({row, row}, 0);
    const Tensor x = (axis == 1 ? rows : transpose(rows)).clone().with_grad();
    sum(max(x, axis)).backward();
    CHECK(sum(x.grad()).item() == 2);
    check_close(slice(x.grad(), axis, 21, 22).values(), {1, 1});
    slice(x.detach(), axis, 3, 4).copy_from(Tensor::full({}, NAN));
    CHECK(std::isnan(max(x, axis).values()[1]));
  }
}

}  // namespace
}  // namespace falconet
