// Two ranks under mpirun, connected by TCP over the loopback interface.
#include "falconet/core/tensor/safetensors.h"
#include "tests/support/cli_fixture.h"

namespace falconet {
namespace {

using namespace testing;

constexpr bool kNoMpi = std::string_view(FALCONET_MPIRUN).empty();

/// Each rank writes its process id to the file `pidRANK`.
const std::string kTwoRankLauncher =
    "ASAN_OPTIONS=detect_leaks=0 '" FALCONET_MPIRUN
    "' -n 2 --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,tcp "
    "--mca btl_tcp_if_include lo --mca oob_tcp_if_include lo "
    "sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK && exec \"$@\"' sh";

const std::string kTrain =
    "train --model mask-rcnn --data shapes.json --threads 1 --set "
    "detect.max_detections=5 --set train.head_only=0.3" +
    kTinyOptions;

void check_same_weights(const Path& a, const Path& b) {
  const NamedTensors expected_tensors = read_safetensors(b / "last.safetensors").tensors;
  double max_difference = 0;
  for (const auto& [name, tensor] : read_safetensors(a / "last.safetensors").tensors) {
    const std::vector<double> values = tensor.values();
    const std::vector<double> expected = expected_tensors.at(name).values();
    for (size_t i = 0; i < values.size(); ++i)
      max_difference = std::max(max_difference, std::abs(values[i] - expected[i]));
  }
  CHECK(max_difference <= 1e-5);
}

TEST_CASE("two ranks match one process with two batches of gradient accumulation" *
          doctest::skip(kNoMpi)) {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  const CommandResult two =
      fixture.run_successfully(kTrain + "--steps 4 --out two", kTwoRankLauncher);
  CHECK(std::ranges::count(two.out, '\n') == 3);  // Only rank 0 prints.
  fixture.run_successfully(kTrain + "--steps 4 --out one --set train.accumulate=2");
  check_same_weights(fixture / "two", fixture / "one");
  fixture.run_successfully(kTrain + "--steps 4 --out lone");
  CHECK_FALSE(fixture.are_files_equal("lone/last.safetensors", "one/last.safetensors"));
}

TEST_CASE("killing a rank ends the job with a message, and the run resumes" *
          doctest::skip(kNoMpi)) {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  const std::string train = kTrain + "--steps 24 --set train.save_seconds=0 ";
  Process job = fixture.start(train + "--out killed", kTwoRankLauncher);
  REQUIRE(job.wait_until([&] { return fixture.count_metric_rows("killed") >= 4; }));
  kill(std::stoi(read_file(fixture / "pid1")), SIGKILL);
  const CommandResult killed = fixture.wait_for(job);
  CHECK(killed.status != 0);
  CHECK_MESSAGE(killed.err.contains("rank 1"), killed.err);

  std::filesystem::copy(fixture / "killed", fixture / "alone");
  CHECK(fixture.run_successfully("train --threads 1 --resume killed", kTwoRankLauncher)
            .err.contains("Resuming after"));
  fixture.run_successfully("train --resume alone");
  fixture.run_successfully(train + "--out uninterrupted --set train.accumulate=2");
  check_same_weights(fixture / "killed", fixture / "uninterrupted");
  check_same_weights(fixture / "alone", fixture / "uninterrupted");
}

}  // namespace
}  // namespace falconet
