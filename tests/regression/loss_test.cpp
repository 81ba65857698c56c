#include "tests/regression/fixtures.h"

namespace falconet::regression {
namespace {

TEST_CASE("each model's loss terms match release 0.1.0, with seeded and with trained weights") {
  for (const std::string& name : get_model_names()) {
    const Json cases = read_fixture("release-0.1.0/" + name + ".json").at("losses");
    REQUIRE(cases.size() >= 2);
    for (const Json& test_case : cases) {
      INFO(name, " with ", test_case.at("overrides").dump());
      const testing::TemporaryDirectory directory;
      const Plan plan = make_overfit_plan(name, test_case.at("overrides"));
      train(plan, plan.read_data(), directory / "run");
      check_step_losses(read_step_metrics(directory / "run").at(0), test_case.at("expected"), 2e-4);
    }
  }
}

}  // namespace
}  // namespace falconet::regression
