#include <unistd.h>

#include <fstream>

#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

struct MemoryObserver : TrainingObserver {
  void stepped(const StepRecord& step, double /*progress*/) override {
    if (step.step % 100 != 0) return;
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >>
        pages;  // The second field is the resident set size.
    megabytes.push_back(pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20));
  }

  std::vector<double> megabytes;
};

// Runs only with --no-skip: it takes a minute, and other tests would distort the measurement.
TEST_CASE("resident memory is constant over 2,000 steps of varying image size" * doctest::skip()) {
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config(
      "mask-rcnn",
      {{"train.steps", "2000"}, {"input.size", "128"}, {"augment.size_jitter", "0.5"}});
  const Splits data{generate_shapes(200, 128, 1), generate_shapes(8, 128, 2)};
  MemoryObserver observer;
  train(plan, data, directory / "run", &observer);
  REQUIRE(observer.megabytes.size() == 20);
  MESSAGE("resident MB at steps 500, 1000, 1500 and 2000: ", observer.megabytes[4], ", ",
          observer.megabytes[9], ", ", observer.megabytes[14], ", ", observer.megabytes[19]);
  CHECK(observer.megabytes[19] < 1.1 * observer.megabytes[4]);
}

}  // namespace
}  // namespace falconet
