#include "tests/regression/fixtures.h"

namespace falconet::regression {
namespace {

TEST_CASE("a Muon run stopped by release 0.1.0 resumes with that release's losses") {
  const testing::TemporaryDirectory directory;
  const Path run_directory = directory / "run";
  std::filesystem::copy(get_fixture_path("release-0.1.0/run"), run_directory);
  const size_t completed_steps = read_step_metrics(run_directory).size();
  const std::string data = get_fixture_path("datasets/shapes/annotations.json");
  const SavedRun run = open_run(run_directory, {{"data.train", data}, {"data.val", data}});
  const TrainingResult result = resume(run, run.read_data());

  const Json expected = read_fixture("release-0.1.0/resumed-losses.json");
  const std::vector<Json> steps = read_step_metrics(run_directory);
  REQUIRE(steps.size() == completed_steps + expected.size());
  CHECK(result.steps == std::ssize(steps));
  CHECK(std::filesystem::exists(result.best_model));
  // The first step checks the weights and the data order; the next ones check the optimizer state
  // and the schedule. Later steps amplify the rounding differences between instruction sets.
  for (size_t i = 0; i < 4; ++i) {
    CAPTURE(i);
    check_step_losses(steps[completed_steps + i], expected.at(i), 2e-4);
  }
}

}  // namespace
}  // namespace falconet::regression
