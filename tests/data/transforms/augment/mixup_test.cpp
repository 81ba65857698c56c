#include "falconet/data/transforms/augment/mixup.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;
using doctest::Approx;

TEST_CASE("an object's loss weight equals its image's mixup weight, drawn from Beta(1.5, 1.5)") {
  const Dataset dataset = make_gray_dataset(20, {32, 32});
  Loader loader(dataset, {{.image_size = 32}, {.mixup = 1}, 1});
  for (Index step = 0; step < 10; ++step) {
    const Batch batch = loader.batch(step);
    const Object& a = batch.samples[0].objects.at(0);
    const Object& b = batch.samples[0].objects.at(1);
    CHECK(a.weight + b.weight == Approx(1));
    CHECK(get_pixel_value(batch, {9, 9}, 1) ==
          Approx(10 * (a.weight * a.label + b.weight * b.label)).epsilon(1e-4));
  }
  // Beta(1.5, 1.5) has mean 1/2 and variance 1/16, and P(x < 1/4) = 0.1955.
  Random random(1);
  std::vector<double> moments(3);
  for (int i = 0; i < 40'000; ++i) {
    const double weight = sample_mixup_weight(random);
    moments[0] += weight / 40'000;
    moments[1] += 16 * std::pow(weight - 0.5, 2) / 40'000;
    moments[2] += weight < 0.25 ? 1.0 / 40'000 : 0;
  }
  check_close(moments, {0.5, 1, 0.1955}, 0.006);
}

}  // namespace
}  // namespace falconet
