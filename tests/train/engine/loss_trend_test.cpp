#include "falconet/train/engine/loss_trend.h"

#include "tests/support/common.h"

namespace falconet {
namespace {

LossTrend make_loss_trend(std::initializer_list<double> losses) {
  LossTrend trend;
  trend.add_step(0.001, 0);  // A batch of background.
  for (const double loss : losses) trend.add_step(loss, 1);
  return trend;
}

TEST_CASE("a loss has exploded if 3 of the last 10 are over 1,000 times its initial value") {
  CHECK(make_loss_trend({2, 3e3, 3e3, 5, 3e3}).has_exploded());
  CHECK_FALSE(make_loss_trend({2, 1e9, 2, 2, 2, 2, 2, 2, 2, 2, 1e9, 1e9}).has_exploded());
  CHECK_FALSE(make_loss_trend({2, 1e3, 1e3, 1e3}).has_exploded());
}

TEST_CASE("a loss is elevated if 7 of the last 10 are over 10 times, or 2 over 100 times") {
  CHECK(make_loss_trend({2, 30, 30, 30, 30, 30, 30, 2, 30}).is_elevated());
  CHECK_FALSE(make_loss_trend({2, 30, 30, 30, 30, 30, 30, 2}).is_elevated());
  CHECK(make_loss_trend({2, 300, 2, 300}).is_elevated());
  CHECK_FALSE(make_loss_trend({2, 2, 300}).is_elevated());
  CHECK_FALSE(make_loss_trend({0.001, 1, 1}).is_elevated());
  CHECK_FALSE(LossTrend().is_elevated());
}

TEST_CASE("a loss that grows with the count of positives is not elevated") {
  LossTrend trend = make_loss_trend({2});
  for (int step = 0; step < 10; ++step) trend.add_step(1000, 500);
  CHECK_FALSE(trend.is_elevated());
}

}  // namespace
}  // namespace falconet
