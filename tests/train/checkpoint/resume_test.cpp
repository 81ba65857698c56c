#include <sys/resource.h>

#include <fstream>

#include "tests/support/process.h"
#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

namespace fs = std::filesystem;

/// Ten steps, with a frozen-backbone phase, EMA and intermediate evaluations.
Plan make_four_epoch_plan(const std::string& model, SettingTexts settings = {}) {
  settings.insert({{"train.epochs", "4"}, {"train.head_only", "0.25"}, {"train.average", "0.3"}});
  return make_tiny_config(model, settings);
}

TrainingResult train_and_stop(Index step_count, const Plan& plan, const Path& output_directory) {
  StopAfter observer(step_count);
  return train(plan, make_tiny_data(plan), output_directory, &observer);
}

TEST_CASE("child process of the SIGKILL test" * doctest::skip()) {
  const char* model = std::getenv("FALCONET_CHILD_MODEL");
  const char* directory = std::getenv("FALCONET_CHILD_DIRECTORY");
  if (model == nullptr || directory == nullptr) return;
  const Plan plan = make_four_epoch_plan(model, {{"train.save_seconds", "0"}});
  set_thread_count(1 + getpid() % 2);
  if (RunDirectory::contains_run(directory)) {
    resume(open_run(directory), make_tiny_data(plan));
  } else {
    train(plan, make_tiny_data(plan), directory);
  }
}

bool is_being_saved(const Path& run) {
  return std::ranges::any_of(std::array{"checkpoint", "last", "best"}, [&](const char* name) {
    return fs::exists(run / fmt::format("{}.safetensors.partial", name));
  });
}

void check_readable(const Path& run) {
  if (!RunDirectory::contains_run(run)) return;
  CHECK_NOTHROW(open_run(run));
  for (const Path& model : {run / "last.safetensors", run / "best.safetensors"}) {
    if (fs::exists(model)) CHECK_NOTHROW(Detector::load(model));
  }
  if (const Path file = run / "checkpoint.safetensors"; fs::exists(file))
    CHECK_NOTHROW(read_checkpoint(file));
  if (const Path file = run / "report.html"; fs::exists(file))
    CHECK(read_file(file).ends_with("</html>\n"));
}

// FALCONET_KILLS=50 runs the long version of this test.
TEST_CASE("a run killed at random times ends with the results of an uninterrupted run") {
  const char* requested_kill_count = std::getenv("FALCONET_KILLS");
  const int kill_count = requested_kill_count != nullptr ? std::stoi(requested_kill_count) : 4;
  Random random(1);
  for (const Family& family : get_families()) {
    INFO(family.name);
    const TemporaryDirectory directory;
    const Path run = directory / "killed";
    const Plan plan = make_four_epoch_plan(family.name);
    const Clock::time_point start = Clock::now();
    train(plan, make_tiny_data(plan), directory / "uninterrupted");
    const double run_seconds = seconds_since(start);

    int completed_kills = 0;
    int kills_during_save = 0;
    while (completed_kills < kill_count || fs::exists(run)) {
      Process child(fmt::format(
          "FALCONET_CHILD_MODEL={} FALCONET_CHILD_DIRECTORY='{}' exec '{}' --no-skip --minimal "
          "--test-case='child process of the SIGKILL test'",
          family.name, run.string(), fs::read_symlink("/proc/self/exe").string()));
      if (completed_kills < kill_count) {
        const Clock::time_point child_start = Clock::now();
        const double delay = random.uniform(0, 0.7 * run_seconds);
        child.wait_until([&] { return seconds_since(child_start) > delay; });
        if (completed_kills % 2 == 1) {
          child.wait_until([&] { return !is_being_saved(run); });  // Left by an earlier kill.
          child.wait_until([&] { return is_being_saved(run); });
        }
        child.signal(SIGKILL);
      }
      if (child.wait() == Process::kKilled) {
        REQUIRE(completed_kills++ < kill_count);
        kills_during_save += is_being_saved(run) ? 1 : 0;
        check_readable(run);
        continue;
      }
      REQUIRE(child.wait() == 0);
      check_same_results(directory / "uninterrupted", run);
      fs::remove_all(run);
    }
    if (requested_kill_count != nullptr)
      MESSAGE(family.name, ": ", completed_kills, " kills, ", kills_during_save,
              " left a partial file");
  }
}

TEST_CASE("a run stopped after every step ends with the results of an uninterrupted run") {
  const TemporaryDirectory directory;
  const Plan plan =
      make_four_epoch_plan("faster-rcnn", {{"train.optimizer", "sgd"}, {"train.accumulate", "2"}});
  const TrainingResult uninterrupted = train(plan, make_tiny_data(plan), directory / "a");
  CHECK(uninterrupted.steps == 5);
  TrainingResult result = train_and_stop(0, plan, directory / "b");
  while (result.status == RunStatus::stopped) {
    std::ofstream(directory / "b/metrics.jsonl", std::ios::app)
        << "{\"step\":";  // A truncated row.
    StopAfter observer(result.steps + 1);
    result = resume(open_run(directory / "b"), make_tiny_data(plan), &observer);
  }
  check_same_results(directory / "a", directory / "b");

  const TrainingResult repeated = resume(open_run(directory / "b"), make_tiny_data(plan));
  CHECK(repeated.status == RunStatus::finished);
  CHECK(repeated.best.value().json() == uninterrupted.best.value().json());
  check_same_results(directory / "a", directory / "b");
}

TEST_CASE("a timed run resumes with its remaining time and schedule") {
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config("grasp", {{"train.seconds", "1000"}});
  train_and_stop(2, plan, directory / "a");
  Checkpoint checkpoint = read_checkpoint(directory / "a/checkpoint.safetensors");
  checkpoint.state.phase_seconds = {999.5};
  checkpoint.state.loop.progress = 0.9;
  write_checkpoint(directory / "a/checkpoint.safetensors", checkpoint);

  StopAfter observer(2000);
  CHECK(resume(open_run(directory / "a"), make_tiny_data(plan), &observer).status ==
        RunStatus::finished);
  CHECK(observer.progress.front() > 0.9);
  CHECK(observer.progress.back() == 1);
}

TEST_CASE("resume rejects changed data and names the difference") {
  const TemporaryDirectory directory;
  const Plan plan = make_four_epoch_plan("mask-rcnn");
  train_and_stop(1, plan, directory / "a");
  const Splits data = make_tiny_data(plan);
  const auto split = nlohmann::json::parse(read_file(directory / "a/split.json"));
  CHECK(split["train"].size() == 5);
  CHECK(split["val"][2] == data.val.images[2].file_name);

  const auto check = [&](const std::function<void(Splits&)>& change,
                         const std::string& expected_message) {
    Splits changed = data;
    change(changed);
    CHECK_ERROR(resume(open_run(directory / "a"), changed), expected_message);
  };
  const std::string name = data.train.images[4].file_name;
  check([](Splits& d) { d.train.images.pop_back(); }, name + " is no longer among the training");
  check([](Splits& d) { d.val.images.push_back(d.train.images[4]); },
        "is new among the validation");
  check([](Splits& d) { d.train.images[4].annotations[0].box.x1 += 0.5; }, name + " or its labels");
  check([](Splits& d) { d.train.images[4].pixels = d.val.images[0].pixels; },
        name + " or its labels");
  check([](Splits& d) { d.train.categories[0].name = "other"; }, "the classes differ");
  CHECK_ERROR(open_run(directory / "a", {{"train.lr", "1"}}), "train.lr cannot be given");
  CHECK_ERROR(open_run(directory / "b"), "not a run directory");
}

TEST_CASE("resume restores the recorded order, and the recorded partition of held-out data") {
  const TemporaryDirectory directory;
  const Plan plan = make_four_epoch_plan("grasp");
  const Splits data = hold_out(generate_data(Task::grasps, 8, 64, 1));
  train(plan, data, directory / "a");
  StopAfter observer(2);
  train(plan, data, directory / "b", &observer);

  Splits changed = data;
  std::swap(changed.train.images[0], changed.train.images[1]);
  std::swap(changed.train.images[2], changed.val.images[0]);
  resume(open_run(directory / "b"), changed);
  check_same_results(directory / "a", directory / "b");
}

TEST_CASE("resume without a checkpoint is rejected if the run has saved a model") {
  const TemporaryDirectory directory;
  const Plan plan = make_four_epoch_plan("grasp");
  const Path run = directory / "a";
  train(plan, make_tiny_data(plan), run);
  const std::string model = read_file(run / "last.safetensors");
  fs::remove(run / "checkpoint.safetensors");
  for (const char* name : {"last.safetensors", "best.safetensors"}) {
    CHECK_ERROR(resume(open_run(run), make_tiny_data(plan)), "--weights " + (run / name).string());
    CHECK_FALSE(read_metrics(run).empty());
    fs::remove(run / name);
  }
  CHECK(resume(open_run(run), make_tiny_data(plan)).steps == 10);
  CHECK((read_file(run / "last.safetensors") == model));
}

TEST_CASE("a run directory must be writable and is locked by one process") {
  const TemporaryDirectory directory;
  const Plan plan = make_four_epoch_plan("grasp");
  train_and_stop(1, plan, directory / "a");
  const RunDirectory locked_directory = RunDirectory::reopen(directory / "a");
  CHECK_ERROR(resume(open_run(directory / "a"), make_tiny_data(plan)),
              "another process is training");
  const RunDirectory empty = RunDirectory::create(directory / "b");
  CHECK_ERROR(train(plan, make_tiny_data(plan), directory / "b"), "another process is training");
  CHECK_ERROR(RunDirectory::require_available(directory.write("file", "") / "run"), "cannot write");
}

/// Simulates a full disk by limiting the file size for this process, within a scope.
struct FileSizeLimit {
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &previous);
    const rlimit limit{bytes, previous.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &previous); }

  rlimit previous{};
};

TEST_CASE("a failed write leaves the previous checkpoint valid") {
  const TemporaryDirectory directory;
  const Plan plan = make_four_epoch_plan("grasp");
  train(plan, make_tiny_data(plan), directory / "a");
  train_and_stop(2, plan, directory / "b");
  const std::string checkpoint = read_file(directory / "b/checkpoint.safetensors");
  const std::string error = get_error_message([&] {
    const FileSizeLimit size_limit(checkpoint.size() - 1000);
    resume(open_run(directory / "b"), make_tiny_data(plan));
  });
  CHECK_MESSAGE(error.contains("checkpoint.safetensors: cannot write"), error);
  CHECK((read_file(directory / "b/checkpoint.safetensors") == checkpoint));
  CHECK_FALSE(is_being_saved(directory / "b"));
  resume(open_run(directory / "b"), make_tiny_data(plan));
  check_same_results(directory / "a", directory / "b");
}

TEST_CASE("a non-finite loss is reported with its images and changes no saved file") {
  const TemporaryDirectory directory;
  const Plan plan = make_four_epoch_plan("faster-rcnn", {{"train.evaluations", "0"}});
  train_and_stop(3, plan, directory / "a");
  const Path file = directory / "a/checkpoint.safetensors";
  Checkpoint checkpoint = read_checkpoint(file);
  checkpoint.tensors.at("weight/roi_heads.box_predictor.cls_score.bias").data<float>()[0] = NAN;
  write_checkpoint(file, checkpoint);
  const std::string previous = read_file(file) + read_file(directory / "a/last.safetensors");

  const Splits data = make_tiny_data(plan);
  const std::string error = get_error_message([&] { resume(open_run(directory / "a"), data); });
  INFO(error);
  CHECK(error.contains("step 4: the class"));
  CHECK(std::ranges::count_if(data.train.images, [&](const ImageRecord& image) {
          return error.contains(image.file_name);
        }) == 2);
  CHECK((read_file(file) + read_file(directory / "a/last.safetensors") == previous));
}

TEST_CASE("a newer, truncated or mismatched checkpoint is rejected") {
  const TemporaryDirectory directory;
  const Plan plan = make_four_epoch_plan("grasp");
  train_and_stop(1, plan, directory / "a");
  const Path path = directory / "a/checkpoint.safetensors";
  const TensorFile valid_file = read_safetensors(path);
  const auto check = [&](const std::function<void(TensorFile&)>& change,
                         const std::string& expected_message) {
    TensorFile file = valid_file;
    change(file);
    write_safetensors(path, file);
    CHECK_ERROR(resume(open_run(directory / "a"), make_tiny_data(plan)), expected_message);
  };
  check([](TensorFile& f) { f.metadata["falconet_checkpoint_version"] = "3"; }, "newer Falconet");
  check([](TensorFile& f) { f.metadata["state"] = "{}"; }, "metadata is corrupt");
  check([](TensorFile& f) { f.tensors.erase(f.tensors.begin()); },
        "checkpoint does not match config.json");
  fs::resize_file(path, fs::file_size(path) / 2);
  CHECK_ERROR(resume(open_run(directory / "a"), make_tiny_data(plan)),
              "checkpoint.safetensors: not a valid");
}

TEST_CASE("cross-validation resumes within a fold") {
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config("grasp", {{"train.steps", "3"}});
  const Dataset data = make_tiny_data(plan).train;
  TrainingObserver silent;
  cross_validate(plan, data, {3}, directory / "a", silent);

  struct StopInSecondFold : TrainingObserver {
    void stepped(const StepRecord&, double) override { ++steps; }
    bool wants_to_stop() const override { return steps == 5; }
    int steps = 0;
  } observer;
  const CrossValidation first = cross_validate(plan, data, {3}, directory / "b", observer);
  CHECK(first.stopped);
  CHECK(first.folds.size() == 1);
  CHECK_ERROR(cross_validate(plan, data, {3}, directory / "b", silent), "already contains a run");
  ++observer.steps;
  const SavedRun saved = open_run(directory / "b", {{"data.cache_mb", "7"}});
  CHECK(resume_folds(saved, data, observer).folds.size() == 3);
  CHECK(open_run(directory / "b/fold-2").plan.cache_megabytes == 7);
  CHECK(observer.steps == 6 + 4);
  CHECK(read_file(directory / "a/folds.json") == read_file(directory / "b/folds.json"));
  for (const char* fold : {"fold-1", "fold-2", "fold-3"})
    check_same_results(directory / "a" / fold, directory / "b" / fold);
}

}  // namespace
}  // namespace falconet
