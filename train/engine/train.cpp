#include "falconet/train/engine/train.h"

#include "falconet/data/io/input.h"
#include "falconet/train/checkpoint/split_manifest.h"
#include "falconet/train/engine/hooks/broadcast_hook.h"
#include "falconet/train/engine/hooks/checkpoint_hook.h"
#include "falconet/train/engine/hooks/corrupt_image_hook.h"
#include "falconet/train/engine/hooks/divergence_hook.h"
#include "falconet/train/engine/hooks/early_stopping_hook.h"
#include "falconet/train/engine/hooks/stop_request_hook.h"
#include "falconet/train/engine/setup.h"

namespace falconet {
namespace {

/// Runs the loop with the two hooks that every rank has around `main_process_hooks`.
void run_with_hooks(Trainer& trainer, LoopState& loop, std::vector<Hook*> main_process_hooks,
                    TrainingObserver& observer, Team& team, PhaseTimer& timer) {
  StopRequestHook stop_request(loop, observer, team);
  BroadcastHook broadcast(loop, trainer, team, timer);
  std::vector<Hook*> hooks = std::move(main_process_hooks);
  hooks.insert(hooks.begin(), &stop_request);
  hooks.push_back(&broadcast);
  timer.record_lap(Phase::setup);
  trainer.run_training_loop(loop, hooks);
}

TrainingResult run_main_process(Setup setup, Checkpoint saved, const RunDirectory& directory,
                                const std::string& manifest, const Splits& data,
                                TrainingObserver& observer, Clock::time_point start_time,
                                Team& team) {
  team.broadcast_from_main(setup.plan.get_settings().json());
  team.broadcast_from_main(manifest);
  team.broadcast_from_main(data.train.images.size());
  LoopState& loop = saved.state.loop;
  EvaluationState& evaluation_state = saved.state.evaluation;
  PhaseTimer timer(start_time + setup.download_time, saved.state.phase_seconds);
  Trainer trainer(setup.plan, std::move(setup.detector), data.train, team, timer);

  if (is_finished(loop.status)) {
    run_with_hooks(trainer, loop, {}, observer, team, timer);  // Sends the status to the workers.
  } else {
    if (loop.step_count > 0)
      with_error_context(directory.checkpoint().string(),
                         [&] { trainer.load_state(saved.tensors); });
    saved.tensors.clear();
    loop.status = RunStatus::training;

    const RunContext context{setup.plan, data, directory, loop, timer, observer};
    RunScheduler scheduler(context, evaluation_state);
    MetricsHook metrics(context, evaluation_state.last_step);
    CorruptImageHook corrupt_images(context, trainer.loader());
    EvaluationHook evaluation(context, evaluation_state, trainer.get_output_detector(), scheduler,
                              metrics, corrupt_images);
    EarlyStoppingHook early_stopping(context, evaluation, scheduler);
    DivergenceHook divergence(context, trainer, metrics);
    ReportHook report(context, evaluation_state, metrics);
    CheckpointHook checkpoint(context, trainer, scheduler, evaluation, report);
    run_with_hooks(trainer, loop,
                   {&scheduler, &metrics, &corrupt_images, &evaluation, &early_stopping,
                    &divergence, &checkpoint, &report},
                   observer, team, timer);
  }
  return {loop.status,           loop.step_count,        evaluation_state.best,
          evaluation_state.last, directory.best_model(), directory.report()};
}

/// A worker needs only the data. It receives the settings and the weights from rank 0.
TrainingResult run_worker_process(const Splits& unordered_data, TrainingObserver& observer,
                                  Team& team) {
  const Plan plan(
      parse_settings(team.broadcast_from_main(std::string()), "the settings of rank 0"));
  const std::string manifest = team.broadcast_from_main(std::string());
  const Splits data = restore_split(unordered_data, manifest);
  const auto difference = find_manifest_difference(manifest, data);
  require(!difference, "the data of rank {} differs from that of rank 0: {}", team.rank(),
          difference.value_or(""));
  require(team.broadcast_from_main(size_t{0}) == data.train.images.size(),
          "the data of rank {} differs from that of rank 0 in its skipped images", team.rank());
  PhaseTimer timer(Clock::now());
  Trainer trainer(plan, Detector(plan.model, data.train.categories), data.train, team, timer);
  LoopState loop;
  run_with_hooks(trainer, loop, {}, observer, team, timer);
  return {loop.status, loop.step_count};
}

/// Writes the files of a run that starts at step 0, other than config.json.
void write_initial_files(const RunDirectory& directory, const Splits& data) {
  write_file(directory.first_checkpoint_marker(), "");
  if (!is_file(directory.split_manifest()))
    write_file(directory.split_manifest(), make_split_manifest(data));
}

/// Without a checkpoint a run starts over, which must not overwrite a trained model.
void require_no_trained_model(const RunDirectory& directory) {
  if (is_file(directory.first_checkpoint_marker())) return;
  for (const Path& model : {directory.last_model(), directory.best_model()}) {
    require(!is_file(model),
            "{}: the file is missing, so the run cannot resume; to continue from its saved model, "
            "start a new run: falconet train --config {} --weights {} --out NEW_DIRECTORY",
            directory.checkpoint().string(), directory.config().string(), model.string());
  }
}

/// Returns `data` split as `manifest` records. Throws if it has changed.
Splits restore_and_verify_split(const RunDirectory& directory, const std::string& manifest,
                                const Splits& data) {
  Splits restored = with_error_context(directory.split_manifest().string(),
                                       [&] { return restore_split(data, manifest); });
  const auto difference = find_manifest_difference(manifest, restored);
  require(!difference,
          "{}: the data has changed since this run began: {}; restore it, or start a new run with "
          "--weights {}",
          directory.path().string(), difference.value_or(""), directory.last_model().string());
  return restored;
}

void write_config(const RunDirectory& directory, const Plan& plan) {
  write_file(directory.config(), plan.get_settings().json() + "\n");
}

TrainingObserver& get_silent_observer() {
  static TrainingObserver observer;
  return observer;
}

}  // namespace

TrainingResult train(const Plan& plan, const Splits& data, const Path& output_directory,
                     TrainingObserver* observer, Clock::time_point start_time, Team& team) {
  if (observer == nullptr) observer = &get_silent_observer();
  if (!team.is_main_process()) return run_worker_process(data, *observer, team);
  RunDirectory::require_available(output_directory);
  Setup setup = set_up(plan, data, *observer, team.world_size());
  const RunDirectory directory = RunDirectory::create(output_directory);
  write_config(directory, setup.plan);  // From here on, the run can be resumed.
  write_initial_files(directory, data);
  const std::string manifest = read_file(directory.split_manifest());
  return run_main_process(std::move(setup), {}, directory, manifest, data, *observer, start_time,
                          team);
}

TrainingResult resume(const SavedRun& run, const Splits& data, TrainingObserver* observer,
                      Clock::time_point start_time, Team& team) {
  require(!run.folds, "{}: this is a cross-validation; use resume_folds()", run.directory.string());
  if (observer == nullptr) observer = &get_silent_observer();
  if (!team.is_main_process()) return run_worker_process(data, *observer, team);
  const Plan plan = run.resolve_plan();
  const RunDirectory directory = RunDirectory::reopen(run.directory);
  Checkpoint checkpoint;
  if (is_file(directory.checkpoint())) {
    checkpoint = read_checkpoint(directory.checkpoint());
  } else {
    require_no_trained_model(directory);
    write_initial_files(directory, data);
  }
  const std::string manifest = read_file(directory.split_manifest());
  const Splits splits = restore_and_verify_split(directory, manifest, data);
  write_config(directory, plan);  // The dataset paths may have changed.

  const LoopState& loop = checkpoint.state.loop;
  observer->notice(is_finished(loop.status)
                       ? fmt::format("This run ended at step {}.", loop.step_count)
                       : fmt::format("Resuming after step {}.", loop.step_count));
  Setup setup = loop.step_count > 0 ? Setup{plan, Detector(plan.model, data.train.categories)}
                                    : set_up(plan, splits, *observer);
  return run_main_process(std::move(setup), std::move(checkpoint), directory, manifest, splits,
                          *observer, start_time, team);
}

}  // namespace falconet
