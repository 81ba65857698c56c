// `falconet train` and `falconet demo`.
#include <thread>

#include "commands.h"
#include "console.h"
#include "falconet/core/autograd/autograd.h"
#include "falconet/core/base/text.h"
#include "falconet/core/kernels/simd/instruction_set.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/models/registry.h"
#include "falconet/train/engine/cross_validation.h"
#include "falconet/train/engine/setup.h"
#include "falconet/train/engine/train.h"
#include "falconet/train/inference/predict_files.h"
#include "falconet/train/tools/demo.h"
#include "flags.h"

namespace falconet::cli {
namespace {

struct DemoArguments {
  std::string model = "mask-rcnn";
  std::string output_directory;
  SettingTexts settings;
};

struct TrainArguments {
  SettingTexts settings;  ///< From flags and --set, which override the config file.
  std::string config_path;
  int fold_count = 0;
  std::optional<SplitBy> split;
  std::string output_directory;
  std::string resume_directory;
  bool profile = false;
  bool find_nan = false;
};

/// Adds --epochs, --steps and --time. Each also clears the other two lengths of a config file.
void add_length_flags(CLI::App& command, SettingTexts& settings) {
  const auto add_length_flag = [&](const std::string& flag, const std::string& key,
                                   const std::string& help) {
    const auto store = [&settings, key](double value) {
      for (const char* length : {"train.epochs", "train.steps", "train.seconds"})
        settings[length] = "0";
      settings[key] = fmt::format("{}", value);
    };
    return command.add_option_function<double>(flag, store, help)
        ->check(CLI::Range(1e-3, 1e9).description(""))
        ->type_name("N");
  };
  auto* epochs = add_length_flag("--epochs", "train.epochs", "Run length in epochs");
  auto* steps =
      add_length_flag("--steps", "train.steps", "Run length in optimizer steps")->excludes(epochs);
  const std::map<std::string, double> seconds_per_unit{
      {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  add_length_flag("--time", "train.seconds", "Time limit of the run, such as 90s, 5m or 2h")
      ->transform(CLI::AsNumberWithUnit(seconds_per_unit).description(""))
      ->type_name("TIME")
      ->excludes(epochs, steps);
}

void add_options(CLI::App& command, DemoArguments& demo) {
  command.add_option("--model", demo.model, get_model_help())
      ->type_name("NAME")
      ->capture_default_str();
  command.add_option("--out", demo.output_directory, "Output directory (default: runs/demo)")
      ->type_name("DIR");
  add_length_flags(command, demo.settings);
  add_set(command, demo.settings);
}

void add_options(CLI::App& command, TrainArguments& train) {
  SettingTexts& settings = train.settings;
  add_model_flags(command, settings);
  add_training_input_flags(command, settings);
  auto* output_option =
      command.add_option("--out", train.output_directory, "Output directory of a new run")
          ->type_name("DIR");
  auto* folds = command
                    .add_option("--folds", train.fold_count,
                                "Cross-validate with this many folds, each for the full run length")
                    ->check(CLI::Range(2, 1000).description(""))
                    ->type_name("N");
  command
      .add_option_function<std::string>(
          "--split",
          [&](const std::string& by) {
            train.split = by == "object" ? SplitBy::object : SplitBy::image;
          },
          "Unit that is assigned to a fold (default: object for grasps, else image)")
      ->check(CLI::IsMember({"image", "object"}).description(""))
      ->type_name("image|object")
      ->needs(folds);
  add_length_flags(command, settings);
  add_setting(command, settings, "--patience", "train.patience", "N",
              "Early stopping: epochs without a better primary metric");
  add_setting(command, settings, "--batch-size", "train.batch_size", "N",
              "Images per batch, on each rank");
  add_setting(command, settings, "--lr", "train.lr", "X", "Peak learning rate");
  add_setting(command, settings, "--seed", "train.seed", "N",
              "Random seed. Equal seeds give bit-identical weights");
  add_setting(command, settings, "--precision", "train.precision", "NAME",
              "fp32, bf16, or auto (default), which selects the faster one on this CPU");
  command.add_flag("--profile", train.profile,
                   "Print the time and GFLOP/s of each op after training");
  command.add_flag("--find-nan", train.find_nan,
                   "Fail at the first op that produces a NaN, and name that op");
  auto* config = add_config_flag(command, train.config_path);
  command.add_option("--resume", train.resume_directory, "Resume the run in this directory")
      ->type_name("DIR")
      ->excludes(output_option, folds, config);
  add_set(command, settings);
  command.footer("")->footer([] {
    std::string text = "Models, by the annotations that they require:\n";
    for (size_t i = 0; i < kTaskNames.size(); ++i)
      text += fmt::format("  {}: {}\n", kTaskNames[i],
                          join_strings(get_family_names(static_cast<Task>(i))));
    return text +
           "\nExample:\n  falconet train --model mask-rcnn --data train.json --val val.json --time "
           "5m --out runs/a";
  });
}

std::string_view get_precision_description(const Plan& plan) {
  if (plan.get_precision() == Precision::float32) return "float32";
  return has_native_bfloat16() ? "bfloat16" : "emulated bfloat16, which is slow";
}

void print_run_summary(const Plan& plan, const Splits& data) {
  print_problems(data.train.problems);
  print_problems(data.val.problems);
  plan.adapted_to(data);  // Reject missing annotations before printing the summary.
  fmt::print(
      stderr,
      "Training {} ({}) on {} images{}, validating on {}{}; classes: {}; threads: {} ({}, {})\n",
      plan.model.at("model"), plan.model.at("preset"), data.train.images.size(),
      data.train.format.empty() ? "" : " (format: " + data.train.format + ")",
      data.val.images.size(), data.held_out ? " held out" : "", data.train.categories.size(),
      get_thread_count(), get_instruction_set(), get_precision_description(plan));
}

void print_process_group(const Team& team) {
  if (team.world_size() == 1) return;
  fmt::print(stderr, "World size: {} (data parallel)\n", team.world_size());
  const int threads = get_thread_count() * team.local_world_size();
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  if (2 * threads > cores && threads <= cores) return;
  fmt::print(stderr,
             "warning: this machine has {} cores, and its processes use {} threads in all; see "
             "mpirun's --bind-to none, and --threads\n",
             cores, threads);
}

int report_stop(const Path& directory) {
  fmt::print(stderr, "Stopped and saved a checkpoint. To continue: falconet train --resume {}\n",
             directory.string());
  return kFailure;
}

int train_single_run(const Plan& plan, const std::optional<SavedRun>& saved, const Path& directory,
                     Clock::time_point start_time, Team& team) {
  const Splits data = saved ? saved->read_data() : plan.read_data();
  if (team.is_main_process()) print_run_summary(plan, data);
  const TrainingResult result = [&] {
    ProgressBar progress_bar;
    return saved ? resume(*saved, data, &progress_bar, start_time, team)
                 : train(plan, data, directory, &progress_bar, start_time, team);
  }();
  if (!team.is_main_process()) return kSuccess;
  if (!is_finished(result.status)) return report_stop(directory);
  if (result.status == RunStatus::early_stopped)
    fmt::print(stderr, "Stopped early: no improvement in {} epochs.\n",
               plan.early_stopping.patience.value);
  if (const std::string notice = format_short_run_notice(plan, data.train, result.steps);
      result.status == RunStatus::finished && !notice.empty()) {
    fmt::print(stderr, "{} To train longer, start a new run with --weights {}\n", notice,
               (directory / RunDirectory::kLastModel).string());
  }
  if (result.best) fmt::print("Best: {}\n", result.best->summary());
  fmt::print("Model: {}\nReport: {}\n", result.best_model.string(), result.report.string());
  return kSuccess;
}

int train_folds(const Plan& plan, const std::optional<SavedRun>& saved,
                const TrainArguments& arguments, Team& team) {
  const Dataset data = plan.read_all_data();
  if (team.is_main_process()) {
    print_problems(data.problems);
    fmt::print(stderr, "Cross-validating on {} images (format: {})\n", data.images.size(),
               data.format);
  }
  const Folds folds =
      saved ? *saved->folds
            : Folds{arguments.fold_count, arguments.split.value_or(get_default_split(data))};
  const CrossValidation result = [&] {
    ProgressBar progress_bar;
    return saved
               ? resume_folds(*saved, data, progress_bar, team)
               : cross_validate(plan, data, folds, arguments.output_directory, progress_bar, team);
  }();
  if (!team.is_main_process()) return kSuccess;
  for (size_t i = 0; i < result.folds.size(); ++i)
    fmt::print("Fold {}: {}\n", i + 1, result.folds[i].summary());
  if (result.stopped)
    return report_stop(saved ? saved->directory : Path(arguments.output_directory));
  fmt::print("Mean of {} folds, split by {}: {:.3f}\n", folds.count,
             folds.by == SplitBy::object ? "object" : "image", result.mean_primary_metric());
  return kSuccess;
}

int start_or_resume(const TrainArguments& arguments) {
  const Clock::time_point start_time = Clock::now();
  require_setting(!arguments.output_directory.empty() || !arguments.resume_directory.empty(),
                  "give --out for a new run, or --resume; see --help");
  const std::unique_ptr<Team> team = join_team();
  if (team->is_main_process()) print_process_group(*team);
  if (!arguments.resume_directory.empty()) {
    const SavedRun saved = open_run(arguments.resume_directory, arguments.settings, *team);
    return saved.folds ? train_folds(saved.plan, saved, arguments, *team)
                       : train_single_run(saved.plan, saved, saved.directory, start_time, *team);
  }
  const Plan plan(make_command_line_layers(arguments.settings, arguments.config_path));
  // Check the directory before the dataset, which can take long to read.
  if (team->is_main_process()) RunDirectory::require_available(arguments.output_directory);
  return arguments.fold_count > 0
             ? train_folds(plan, {}, arguments, *team)
             : train_single_run(plan, {}, arguments.output_directory, start_time, *team);
}

int run_command(const TrainArguments& arguments) {
  const FindNan find_nan(arguments.find_nan);
  std::optional<Profile> profile;
  if (arguments.profile) profile.emplace(/*steps_only=*/true);
  const int status = start_or_resume(arguments);
  if (profile) print_profile(*profile);
  return status;
}

Path find_unused_run_directory(const std::string& name) {
  Path directory = name;
  for (int i = 2; RunDirectory::contains_run(directory); ++i)
    directory = fmt::format("{}-{}", name, i);
  return directory;
}

int run_command(const DemoArguments& arguments) {
  const Clock::time_point start_time = Clock::now();
  const Path output_directory = arguments.output_directory.empty()
                                    ? find_unused_run_directory("runs/demo")
                                    : Path(arguments.output_directory);
  SettingTexts settings = arguments.settings;
  settings["model"] = arguments.model;
  const Demo demo(make_command_line_layers(settings));
  print_run_summary(demo.plan, demo.data);
  const TrainingResult result = [&] {
    ProgressBar progress_bar;
    return train(demo.plan, demo.data, output_directory, &progress_bar, start_time);
  }();
  if (!is_finished(result.status)) return report_stop(output_directory);

  const Detector detector = Detector::load(result.best_model);
  predict_files(detector, demo.get_preview_images(), output_directory / "pictures");
  fmt::print("On {} test images: {}\n", demo.test_set.images.size(),
             evaluate(detector, demo.test_set).summary());
  fmt::print("Model: {}\nReport: {}\nVisualizations: {}\n", result.best_model.string(),
             result.report.string(), (output_directory / "pictures").string());
  return kSuccess;
}

}  // namespace

void add_training_commands(CLI::App& app, int& status) {
  add_command<DemoArguments>(
      app, "demo", "Train on synthetic data for a minute, and visualize the predictions", status);
  add_command<TrainArguments>(app, "train", "Train a model on your dataset", status);
}

}  // namespace falconet::cli
