#include "falconet/models/sampling.h"

#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("each call of Sampling::once has its own value, which rewind() replays") {
  Sampling sampling(Random(0));
  int evaluation_count = 0;
  const auto run_loss = [&] {
    std::vector<int> values(2);
    for (int& value : values)
      value = sampling.once([&](const Random&) { return ++evaluation_count; });
    values.push_back(sampling.once([&](const Random&) {
      return 10 * sampling.once([&](const Random&) { return ++evaluation_count; });
    }));
    values.push_back(sampling.once([&](const Random&) { return ++evaluation_count; }));
    return values;
  };
  CHECK(run_loss() == std::vector{1, 2, 30, 4});
  sampling.rewind();
  CHECK(run_loss() == std::vector{1, 2, 30, 4});
  sampling.rewind();
  CHECK_ERROR(sampling.once([](const Random&) { return 0.5; }), "call 0 returns another type");
}

}  // namespace

}  // namespace falconet
