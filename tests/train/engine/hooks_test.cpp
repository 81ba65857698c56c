#include "falconet/train/engine/hooks/checkpoint_hook.h"
#include "falconet/train/engine/setup.h"
#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("early stopping ends a run on a plateau, and its state survives a resume") {
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config("grasp", {{"train.lr", "0"},
                                               {"train.head_only", "1"},
                                               {"backbone.norm", "frozen"},
                                               {"train.batch_size", "5"},
                                               {"train.patience", "3"}});
  Splits data = make_tiny_data(plan);
  for (ImageRecord& image : data.val.images) image.grasps = {{1, 1, 0.1, 0.1, 0}};  // Undetectable.
  StopAfter observer(3);
  CHECK(train(plan, data, directory / "a", &observer).status == RunStatus::stopped);
  const TrainingResult result = resume(open_run(directory / "a"), data);
  CHECK(result.status == RunStatus::early_stopped);
  CHECK(result.steps == 4);  // The first epoch gave the best score.
}

TEST_CASE("a run without a length derives one from the dataset, and cools down on a plateau") {
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config("grasp", {{"train.lr", "0"},
                                               {"train.head_only", "1"},
                                               {"backbone.norm", "frozen"},
                                               {"input.size", "32"},
                                               {"input.streams", "rgb"},
                                               {"train.batch_size", "20"}});
  Splits data = make_tiny_data(plan);
  for (ImageRecord& image : data.val.images) image.grasps = {{1, 1, 0.1, 0.1, 0}};  // Undetectable.
  // 3 x 600 / sqrt(5) is 805 epochs, or 202 steps, with an evaluation every 26. The first is the
  // best, and the fourth is over 268 epochs later. Then come the last 15 % of the steps.
  StopAfter observer(1000);
  const TrainingResult result = train(plan, data, directory / "a", &observer);
  CHECK(result.status == RunStatus::finished);
  CHECK(result.steps == 4 * 26 + 30);
  CHECK(observer.progress.at(4 * 26) == doctest::Approx(173.0 / 202));

  StopAfter stop_in_cooldown(110);
  train(plan, data, directory / "b", &stop_in_cooldown);
  CHECK(resume(open_run(directory / "b"), data).steps == result.steps);
  check_same_results(directory / "a", directory / "b");

  const auto resolve_final_plan = [&](const SettingTexts& overrides) {
    return set_up(plan.with(overrides), data, observer).plan;
  };
  CHECK(resolve_final_plan({{"train.patience", "0"}}).early_stopping.patience == 0);
  CHECK(resolve_final_plan({{"train.cool_down", "0.5"}}).early_stopping.cooldown_fraction == 0.5);
}

TEST_CASE("a checkpoint is due after an epoch or the interval, unless saving is too slow") {
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config("grasp");
  const Splits data = make_tiny_data(plan);
  const RunDirectory run_directory = RunDirectory::create(directory / "run");
  RunState state;
  PhaseTimer timer(Clock::now());
  TrainingObserver observer;
  Trainer trainer(plan, Detector(plan.model, data.train.categories), data.train,
                  Team::get_single_process(), timer);
  const RunContext context{plan, data, run_directory, state.loop, timer, observer};
  const RunScheduler scheduler(context, state.evaluation);
  MetricsHook metrics(context, 0);
  CorruptImageHook corrupt_images(context, trainer.loader());
  EvaluationHook evaluation(context, state.evaluation, trainer.get_output_detector(), scheduler,
                            metrics, corrupt_images);
  ReportHook report(context, state.evaluation, metrics);
  CheckpointHook checkpoint(context, trainer, scheduler, evaluation, report);

  timer = PhaseTimer(Clock::now());
  checkpoint.record_save(1);
  const auto is_due = [&](Index step_count, double elapsed_seconds) {
    state.loop.step_count = step_count;
    timer = PhaseTimer(Clock::now(), {elapsed_seconds});
    return checkpoint.is_due();
  };
  CHECK_FALSE(is_due(2, 100));
  CHECK(is_due(2, 181));
  CHECK(is_due(3, 11));
  CHECK_FALSE(is_due(3, 5));
}

/// Logs each call as one letter, and ends the run after two steps.
struct LoggingHook : Hook {
  explicit LoggingHook(LoopState& loop) : loop(loop) {}
  void before_training() override { calls += 'T'; }
  void between_steps() override {
    calls += 'B';
    if (loop.step_count == 2) loop.status = RunStatus::finished;
  }
  void after_step(const StepRecord& record) override {
    calls += std::to_string(record.step);
    require(record.step != failing_step, "hook failure");
  }
  void on_error() noexcept override { has_seen_error = true; }

  LoopState& loop;
  std::string calls;
  Index failing_step = 0;
  bool has_seen_error = false;
};

TEST_CASE("the training loop calls every hook around each step, and on an error") {
  const Plan plan = make_tiny_config("yolo");
  const Dataset dataset = make_tiny_data(plan).train;
  PhaseTimer timer(Clock::now());
  Trainer trainer(plan, Detector(plan.model, dataset.categories), dataset,
                  Team::get_single_process(), timer);
  LoopState loop;
  LoggingHook first(loop);
  LoggingHook second(loop);
  const std::array<Hook*, 2> hooks{&first, &second};
  trainer.run_training_loop(loop, hooks);
  CHECK(first.calls == "TB1B2B");
  CHECK(second.calls == "TB1B2B");
  CHECK_FALSE(second.has_seen_error);

  loop = {};
  first.failing_step = 1;
  CHECK_ERROR(trainer.run_training_loop(loop, hooks), "hook failure");
  CHECK(loop.step_count == 1);
  CHECK((first.has_seen_error && second.has_seen_error));
}

TEST_CASE("an exception between steps saves a checkpoint that resumes exactly") {
  struct FailingObserver : TrainingObserver {
    void stepped(const StepRecord& record, double /*progress*/) override {
      require(record.step != 2, "observer failure");
    }
  } observer;
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config("yolo", {{"train.steps", "4"}});
  const Splits data = make_tiny_data(plan);
  train(plan, data, directory / "uninterrupted");
  CHECK_ERROR(train(plan, data, directory / "failed", &observer), "observer failure");
  const LoopState loop = read_checkpoint(directory / "failed/checkpoint.safetensors").state.loop;
  CHECK(loop.status == RunStatus::stopped);
  CHECK(loop.step_count == 2);
  resume(open_run(directory / "failed"), data);
  check_same_results(directory / "uninterrupted", directory / "failed");
}

}  // namespace
}  // namespace falconet
