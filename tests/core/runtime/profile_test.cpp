#include "falconet/core/runtime/profile.h"
#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("Profile counts each op's calls and FLOPs in the forward and backward passes") {
  const Tensor x = Tensor::full({2, 5, 5, 3}, 1).with_grad();
  const Tensor w = Tensor::full({3, 3, 3, 4}, 1).with_grad();
  const Profile profile(/*steps_only=*/true);
  tanh(x);
  {
    const ProfileScope profile_scope(Profile::kStepScope);
    sum(exp(exp(conv2d(x, w, {}) * 0))).backward();
  }
  std::map<std::pair<std::string, Pass>, Profile::Row> rows;
  for (const Profile::Row& row : profile.rows()) rows[{row.name, row.pass}] = row;
  const double flops = 2 * (2 * 3 * 3) * (3 * 3 * 3 * 4);
  CHECK(rows.at({"convolution 3x3", Pass::forward}).flops == flops);
  CHECK(rows.at({"convolution 3x3", Pass::backward}).flops == 2 * flops);
  CHECK(rows.at({"exp", Pass::forward}).calls == 2);
  CHECK(rows.at({"exp", Pass::backward}).calls == 2);
  CHECK_FALSE(rows.contains({"tanh", Pass::forward}));
}

}  // namespace
}  // namespace falconet
