#include "falconet/train/distributed/gradient_reducer.h"

#include <future>

#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

/// Simulates a second rank with identical gradients.
struct DuplicateRankTeam : Team {
  void all_reduce_sum(std::span<float> values) override {
    for (float& value : values) value *= 2;
    if (++reduction_count == 1) first_reduction.set_value();
  }

  int reduction_count = 0;
  std::promise<void> first_reduction;
};

TEST_CASE("the all-reduce of a bucket overlaps the backward pass") {
  const Tensor unused = Tensor::of({1}, {7}).with_grad();
  const Tensor early = Tensor::of({2}, {1, 2}).with_grad();
  const Tensor late = Tensor::of({2}, {3, 4}).with_grad();
  DuplicateRankTeam team;
  GradientReducer reducer({{"unused", unused}, {"early", early}, {"late", late}}, team, 2);

  const Tensor blocking = record("wait", early.detach(), {early}, [&](const Tensor& d) {
    CHECK(team.first_reduction.get_future().wait_for(std::chrono::seconds(30)) ==
          std::future_status::ready);
    return Gradients{d};
  });
  // `late` is used twice, so its gradient is ready only after both uses.
  backward(blocking * late * late, Tensor::full({2}, 1),
           [&](const Node* leaf) { reducer.on_gradient_ready(leaf); });
  reducer.finish();
  CHECK(team.reduction_count == 3);
  check_close(late.grad().values(), {2 * 6, 2 * 16});
  check_close(early.grad().values(), {2 * 9, 2 * 16});
  CHECK_FALSE(unused.grad().defined());
}

}  // namespace
}  // namespace falconet
