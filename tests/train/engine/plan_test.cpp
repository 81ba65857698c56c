#include "falconet/train/engine/setup.h"
#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

/// Changes every field of the TrainingOptions except the dataset paths and the run length, and
/// returns the equivalent settings. Augmentation fields are represented by two.
SettingTexts change_fields(Plan& plan) {
  plan.read_options.crowds_as_objects = true;
  plan.read_options.oks_sigmas = {0.25, 0.5};
  plan.read_options.format = "coco";
  plan.read_options.class_attribute = "kind";
  plan.read_options.eval_split = "val";
  plan.cache_megabytes = 7;
  plan.augmentation.flip = 0.25;
  plan.augmentation.min_scale = 0.9;
  plan.seed = 5;
  plan.precision_choice = PrecisionChoice::float32;
  plan.batch_size = 3;
  plan.batches_per_step = 2;
  plan.optimizer = {.kind = OptimizerKind::adamw,
                    .momentum = 0.8,
                    .beta2 = 0.9,

                    .weight_decay = 0.01,
                    .clip_norm = 5};
  plan.schedule = {.lr = 0.0125, .warmup_fraction = 0.25, .final_lr_factor = 0.5};
  plan.backbone_learning_rate_factor = 0.5;
  plan.backbone_reference_rms = 0.1;
  plan.frozen_backbone_fraction = 0.25;
  plan.frozen_batch_norm_fraction = 0.4;
  plan.ema_fraction = 0.5;
  plan.early_stopping.patience = 50;
  plan.early_stopping.cooldown_fraction = 0.2;
  plan.max_evaluations = 2;
  plan.checkpoint_interval_seconds = 60;
  return {{"data.crowds_as_objects", "true"},
          {"data.spreads", "0.25,0.5"},
          {"data.format", "coco"},
          {"data.class_attribute", "kind"},
          {"data.eval_split", "val"},
          {"data.cache_mb", "7"},
          {"augment.flip", "0.25"},
          {"augment.min_scale", "0.9"},
          {"train.seed", "5"},
          {"train.precision", "fp32"},
          {"train.batch_size", "3"},
          {"train.accumulate", "2"},
          {"train.optimizer", "adamw"},
          {"train.momentum", "0.8"},
          {"train.beta2", "0.9"},

          {"train.weight_decay", "0.01"},
          {"train.clip_norm", "5"},
          {"train.lr", "0.0125"},
          {"train.warmup", "0.25"},
          {"train.final_lr_factor", "0.5"},
          {"train.backbone_lr_factor", "0.5"},
          {"train.backbone_weight_size", "0.1"},
          {"train.head_only", "0.25"},
          {"train.fixed_statistics", "0.4"},
          {"train.average", "0.5"},
          {"train.patience", "50"},
          {"train.cool_down", "0.2"},
          {"train.evaluations", "2"},
          {"train.save_seconds", "60"}};
}

SettingTexts read_run_settings(const Path& run_directory) {
  return parse_settings(read_file(run_directory / "config.json"), "config.json");
}

Plan resolve_with_data(const Plan& plan) {
  TrainingObserver observer;
  return set_up(plan, make_tiny_data(plan), observer).plan;
}

TEST_CASE("a changed Plan field that a run directory cannot store is rejected") {
  Plan plan = make_tiny_config("yolo");
  plan.optimizer.epsilon = 1e-6;
  CHECK_ERROR(resolve_with_data(plan), "optimizer.epsilon is 1e-06");
}

TEST_CASE("changed Plan fields train like the equivalent settings, also after a resume") {
  const TemporaryDirectory directory;
  Plan plan = make_tiny_config("yolo");
  plan.length.steps = 4;
  SettingTexts settings = change_fields(plan);
  settings["train.steps"] = "4";
  const Splits data = make_tiny_data(plan);
  train(make_tiny_config("yolo", settings), data, directory / "settings");

  StopAfter observer(2);
  CHECK(train(plan, data, directory / "fields", &observer).steps == 2);
  CHECK(read_run_settings(directory / "fields") == read_run_settings(directory / "settings"));
  CHECK(read_run_settings(directory / "fields").at("train.lr") == "0.0125");
  CHECK(resume(open_run(directory / "fields"), data).steps == 4);
  check_same_results(directory / "settings", directory / "fields");
  // The warmup ends after the first of the four steps.
  CHECK(read_metrics(directory / "fields").at(1)["lr"] == doctest::Approx(0.0125));

  const Settings resolved = plan.get_settings();
  for (const auto& [key, text] : settings)
    CHECK_MESSAGE(resolved.get_entry(key).source == SettingSource::plan_field, key);
}

TEST_CASE("changed Plan fields are validated before the run directory is created") {
  const TemporaryDirectory directory;
  const auto check_rejected = [&](void (*change)(Plan&), const std::string& expected_message) {
    Plan plan = make_tiny_config("yolo", {{"train.steps", "1"}});
    change(plan);
    CHECK_ERROR(train(plan, make_tiny_data(plan), directory / "run"), expected_message);
    CHECK_FALSE(std::filesystem::exists(directory / "run"));
  };
  check_rejected([](Plan& plan) { plan.batch_size = 0; }, "setting train.batch_size");
  check_rejected([](Plan& plan) { plan.batches_per_step = -1; }, "setting train.accumulate");
  check_rejected([](Plan& plan) { plan.schedule.lr = NAN; }, "setting train.lr");
  check_rejected([](Plan& plan) { plan.augmentation.flip = 2; }, "setting augment.flip");
  check_rejected([](Plan& plan) { plan.length.epochs = 1; }, "only one of");
  check_rejected([](Plan& plan) { plan.read_options.task = Task::masks; }, "cannot be changed");
  // The remaining public fields cannot be changed at all.
  static_assert(std::is_const_v<decltype(Plan::blueprint)> &&
                std::is_const_v<decltype(Plan::model)>);
}

TEST_CASE("an assigned field overrides a computed default, even with an unchanged value") {
  Plan plan({{"model", "yolo"}, {"backbone.width", "0.0625"}});
  plan.weights = "none";
  plan.batch_size = 2;
  const Plan computed = resolve_with_data(plan);
  CHECK(computed.model.at("backbone.name") == "light");
  CHECK(computed.frozen_batch_norm_fraction == 0.3);
  CHECK(computed.early_stopping.patience == 268);

  plan.frozen_batch_norm_fraction = 0;
  plan.early_stopping.patience = 0;
  const Plan assigned = resolve_with_data(plan);
  CHECK(assigned.frozen_batch_norm_fraction == 0);
  CHECK(assigned.early_stopping.patience == 0);
}

TEST_CASE("with() and assignment keep changed fields") {
  Plan plan = make_tiny_config("yolo");
  plan.seed = 3;
  plan.batch_size = 5;
  plan = plan.with({{"input.size", "64"}, {"train.batch_size", "6"}});
  CHECK(plan.seed == 3);
  CHECK(plan.batch_size == 6);
  CHECK(plan.blueprint.preprocessing.image_size == 64);
}

TEST_CASE("resume rejects a changed field, unless it does not affect the result") {
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config("yolo", {{"train.steps", "2"}});
  const Splits data = make_tiny_data(plan);
  StopAfter observer(1);
  train(plan, data, directory / "run", &observer);
  SavedRun run = open_run(directory / "run");
  run.plan.seed = 1;
  CHECK_ERROR(resume(run, data), "train.seed cannot be given");
  run.plan.seed = 0;
  run.plan.cache_megabytes = 9;
  CHECK(resume(run, data).steps == 2);
  CHECK(read_run_settings(directory / "run").at("data.cache_mb") == "9");
}

TEST_CASE("each fold of a cross-validation uses the changed fields") {
  const TemporaryDirectory directory;
  Plan plan = make_tiny_config("yolo");
  plan.length.steps = 1;
  plan.schedule.lr = 0.0125;
  TrainingObserver observer;
  cross_validate(plan, make_tiny_data(plan).train, {2}, directory / "run", observer);
  CHECK(open_run(directory / "run").plan.schedule.lr == 0.0125);
  CHECK(read_run_settings(directory / "run/fold-2").at("train.lr") == "0.0125");
}

TEST_CASE("the backbone's default learning rate factor follows the initial weights") {
  const TemporaryDirectory directory;
  const Plan scratch = make_tiny_config("yolo");
  Detector(scratch.model, make_tiny_data(scratch).train.categories).save(directory / "weights");
  Plan plan({{"model", "yolo"},
             {"train.weights", directory / "weights"},
             {"train.backbone_weight_size", "100"}});
  const Plan computed = resolve_with_data(plan);
  CHECK(computed.backbone_learning_rate_factor < 0.1);
  const Settings settings = computed.get_settings();
  for (const char* key : {"train.backbone_lr_factor", "backbone.width", "input.size"})
    CHECK_MESSAGE(settings.get_entry(key).source == SettingSource::initial_weights, key);

  plan.backbone_learning_rate_factor = 1;
  CHECK(resolve_with_data(plan).backbone_learning_rate_factor == 1);
}

}  // namespace
}  // namespace falconet
