// Corrupt images, divergence, signals, failing streams and memory limits.
#include <set>

#include "tests/support/cli_fixture.h"

namespace falconet {
namespace {

using namespace testing;

const std::string kTrainYolo = "train --model yolo --data shapes.json" + kTinyOptions;

/// A launcher that runs the program after the shell command `setup`.
std::string make_shell_launcher(std::string_view setup) {
  return fmt::format(R"(sh -c '{}; exec "$@"' sh)", setup);
}

struct ShapesFixture : CliFixture {
  ShapesFixture() { write_coco_shapes(); }

  /// Overwrites the start of a PNG's compressed pixels. Returns the original bytes.
  std::string corrupt_pixels(const Path& name) const {
    const std::string bytes = read_file(*this / name);
    write(name, std::string(bytes).replace(bytes.find("IDAT") + 4, 16, 16, '\0'));
    return bytes;
  }

  /// Starts `arguments`, and sends `signal` once `run` has logged another step.
  CommandResult interrupt_run(const std::string& arguments, const Path& run, int signal,
                              const std::string& launcher = "") const {
    const Index row_count = count_metric_rows(run);
    Process process = start(arguments, launcher);
    REQUIRE_MESSAGE(process.wait_until([&] { return count_metric_rows(run) > row_count; }),
                    read_file(*this / "err"));
    process.signal(signal);
    return wait_for(process);
  }
};

TEST_CASE_FIXTURE(ShapesFixture, "corrupt images are named, and may be repaired or removed") {
  run_successfully(kTrainYolo + "--steps 1 --out clean");
  const Json split = read_json("clean/split.json");
  for (const char* key : {"train", "val"}) {
    const auto name = split[key][0].get<std::string>();
    INFO(name);
    const std::string original = corrupt_pixels(name);
    const std::string resume = fmt::format("train --resume {}", key);
    const auto check_stops = [&](const std::string& arguments) {
      const CommandResult result = interrupt_run(arguments, key, SIGTERM);
      CHECK_MESSAGE(result.err.contains("Stopped and saved"), result.err);
      return result.err;
    };
    CHECK(check_stops(kTrainYolo + "--steps 500 --out " + key).contains(name));
    std::filesystem::remove(*this / name);
    check_stops(resume);
    write(name, original);
    CHECK_FALSE(check_stops(resume).contains(name));
  }
}

TEST_CASE_FIXTURE(ShapesFixture,
                  "an image that is truncated before or during a run does not block resuming") {
  const std::string original = read_file(*this / "images/1.png");
  write("images/1.png", original.substr(0, 10));
  interrupt_run(kTrainYolo + "--steps 30 --out run", "run", SIGTERM);
  const Json split = read_json("run/split.json");
  CHECK(split["skipped"] == Json::array({"1.png"}));

  write("images/1.png", original);
  write(split["train"][0].get<std::string>(), "");
  corrupt_pixels(split["train"][1].get<std::string>());
  CHECK(run_successfully("train --resume run").err.contains("on 3 images"));
}

TEST_CASE_FIXTURE(ShapesFixture,
                  "folds stay disjoint if a corrupt image is removed before resuming") {
  corrupt_pixels("images/1.png");
  interrupt_run(kTrainYolo + "--steps 8 --folds 3 --out run", "run/fold-1", SIGTERM);
  std::filesystem::remove(*this / "images/1.png");
  run_successfully("train --resume run");
  std::multiset<std::string> names;
  for (const char* fold : {"fold-1", "fold-2", "fold-3"})
    names.insert_range(
        read_json(Path("run") / fold / "split.json")["val"].get<std::vector<std::string>>());
  for (int id = 2; id <= 6; ++id) CHECK(names.count(fmt::format("images/{}.png", id)) == 1);
}

TEST_CASE_FIXTURE(ShapesFixture, "a diverged run fails, without advice to train longer") {
  for (const char* steps : {"4", "10"}) {
    const std::string arguments =
        fmt::format("{} --lr 100 --steps {} --out {}", kTrainYolo, steps, steps);
    check_fails(arguments, 1, "the run diverged");
    CHECK_FALSE(read_file(*this / "err").contains("train longer"));
    check_fails(fmt::format("train --resume {}", steps), 1, "the run diverged");
  }
}

TEST_CASE_FIXTURE(ShapesFixture, "SIGHUP saves a checkpoint, and is ignored under nohup") {
  const CommandResult stopped =
      interrupt_run(kTrainYolo + "--steps 30 --out run", "run", SIGHUP, "env --default-signal=HUP");
  CHECK(stopped.status == 1);
  CHECK(stopped.err.contains("Stopped and saved"));
  CHECK(interrupt_run("train --resume run", "run", SIGHUP, "nohup").status == 0);
}

TEST_CASE_FIXTURE(ShapesFixture,
                  "a run completes if standard error is closed, full or a broken pipe") {
  const std::string train = kTrainYolo + "--steps 2 --out ";
  run_successfully(train + "expected");
  for (const char* setup :
       {"exec 2>&-", "exec 2>/dev/full", "mkfifo pipe; exec 3<>pipe 2>pipe 3<&-"}) {
    run_successfully(train + "run", make_shell_launcher(setup));
    CHECK(are_files_equal("run/last.safetensors", "expected/last.safetensors"));
    CHECK(read_file(*this / "run/.lock").empty());
    std::filesystem::remove_all(*this / "run");
  }
}

TEST_CASE_FIXTURE(ShapesFixture, "a command fails if standard output cannot be written") {
  run_successfully(kTrainYolo + "--steps 1 --out run");
  for (const char* arguments : {"eval run/best.safetensors --data shapes.json --json", "info",
                                "--help", "data check shapes.json"}) {
    for (const char* setup : {"exec >/dev/full", "exec >&-"}) {
      const CommandResult result = run(arguments, make_shell_launcher(setup));
      INFO(arguments, ": ", result.err);
      CHECK(result.status == 1);
      CHECK(result.err.contains("cannot write to standard output"));
    }
  }
}

TEST_CASE_FIXTURE(ShapesFixture,
                  "control characters in names are escaped, and JSON keeps its values") {
  const std::string name = "a\x1b[2J\r\x7f\xC2\x9B";
  Json annotations = read_json("shapes.json");
  annotations["categories"][0]["name"] = name;
  annotations["images"][0]["file_name"] = name + "\nforged.png";
  write("shapes.json", annotations.dump());
  for (const std::string& arguments :
       {kTrainYolo + "--steps 1 --out run", std::string("data check shapes.json"),
        std::string("info run/best.safetensors"), "data check '" + name + "'"}) {
    const CommandResult result = run(arguments);
    const std::string output = result.out + result.err;
    INFO(arguments, ": ", output);
    CHECK(output.contains(R"(a\u001b[2J)"));
    CHECK(output.find_first_of("\x1b\r\x7f\x9B") == std::string::npos);
    CHECK_FALSE(output.contains("\nforged"));
  }
  CHECK(Json::parse(run_successfully("info run/best.safetensors --json").out)
            .dump()
            .contains(Json(name).dump()));
}

#ifndef __SANITIZE_ADDRESS__  // Its shadow memory needs terabytes of address space.
TEST_CASE_FIXTURE(
    ShapesFixture,
    "a small run fits in 800 MB of address space, and a large one reports out of memory") {
  // OpenBLAS reserves a buffer for each of its own threads, which Falconet does not use.
  const std::string launcher =
      make_shell_launcher("ulimit -v 800000; export OPENBLAS_NUM_THREADS=1");
  run_successfully(kTrainYolo + "--steps 2 --threads 1 --out small", launcher);
  const CommandResult result =
      run("train --model yolo --data shapes.json --weights none --image-size 4096 --batch-size 16 "
          "--steps 1 --threads 1 --out large",
          launcher);
  CHECK(result.status == 1);
  CHECK(result.err.contains("falconet: out of memory"));
  CHECK_FALSE(result.err.contains("skipped"));
}
#endif

}  // namespace
}  // namespace falconet
