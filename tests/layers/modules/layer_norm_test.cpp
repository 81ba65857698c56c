#include "falconet/layers/modules/layers.h"
#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("LayerNorm normalizes the last axis with its epsilon, and trains weight and bias") {
  const LayerNorm norm(2, /*epsilon=*/9);
  // Each row deviates from its mean by 4, so it is divided by sqrt(16 + 9).
  const Tensor y = norm(Tensor::of({2, 2}, {1, 9, -3, 5}));
  testing::check_close(y.values(), {-0.8, 0.8, -0.8, 0.8});
  sum(y).backward();
  testing::check_close(norm.gradients().at("weight").values(), {-1.6, 1.6});
  testing::check_close(norm.gradients().at("bias").values(), {2, 2});
}

}  // namespace
}  // namespace falconet
