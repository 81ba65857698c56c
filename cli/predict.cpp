// `falconet predict` and `falconet eval`.
#include <functional>

#include "commands.h"
#include "console.h"
#include "falconet/core/base/text.h"
#include "falconet/data/datasets/read.h"
#include "falconet/data/formats/coco/coco_results.h"
#include "falconet/train/engine/dataset_statistics.h"
#include "falconet/train/evaluation/held_out.h"
#include "falconet/train/inference/detection_limit.h"
#include "falconet/train/inference/predict_files.h"
#include "flags.h"

namespace falconet::cli {
namespace {

struct EvalArguments {
  std::string model_file, result_file, dataset_path;
  SettingTexts settings;
  bool json = false;
  TtaOptions tta_options;
  std::optional<int> max_detections;
};

struct PredictArguments {
  std::string model_file;
  std::vector<std::string> inputs;
  std::string output_directory;
  std::optional<std::string> depth_file, camera_file;
  PredictOptions options;
  bool profile = false;
  std::optional<int> max_detections;
};

void add_tta_flags(CLI::App& command, TtaOptions& options) {
  command.add_flag("--flip", options.flip,
                   "Test-time augmentation: merge the detections from a horizontal flip");
  command
      .add_option("--scales", options.scales,
                  "Test-time augmentation: multipliers of the input size, such as 0.75,1,1.25")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST");
}

void add_limit_flag(CLI::App& command, std::optional<int>& max_detections) {
  command
      .add_option("--max-detections", max_detections,
                  "The model's limit on detections per image (default: from the model file)")
      ->check(CLI::Range(1, 100'000).description(""))
      ->type_name("N");
}

void add_options(CLI::App& command, EvalArguments& eval) {
  command.add_option("model", eval.model_file, "A model file")->type_name("FILE");
  command
      .add_option("--predictions", eval.result_file,
                  "A COCO result file to evaluate instead of a model")
      ->type_name("FILE");
  command.add_option("--data", eval.dataset_path, "The dataset with the ground truth")
      ->type_name("PATH")
      ->required();
  command.add_flag("--json", eval.json, "Print one JSON object");
  add_tta_flags(command, eval.tta_options);
  add_limit_flag(command, eval.max_detections);
  add_format_flag(command, eval.settings);
  add_set(command, eval.settings);
  command.footer("Example:\n  falconet eval runs/a/best.safetensors --data val.json");
}

void add_options(CLI::App& command, PredictArguments& predict) {
  command.add_option("model", predict.model_file, "A model file")->type_name("FILE")->required();
  command.add_option("images", predict.inputs, "Image files or directories")
      ->type_name("PATH")
      ->required();
  command
      .add_option("--out", predict.output_directory,
                  "The output directory for predictions.json and visualizations")
      ->type_name("DIR")
      ->required();
  command
      .add_option("--min-score", predict.options.min_score,
                  "The score (confidence) threshold (default: from the model file); use 0 for "
                  "results to pass to eval")
      ->check(CLI::Range(0.0, 1.0).description(""))
      ->type_name("X");
  command
      .add_option("--depth", predict.depth_file,
                  "The image's depth map or point cloud (default: its sidecar file)")
      ->type_name("FILE");
  command
      .add_option("--camera", predict.camera_file,
                  "A JSON file of camera intrinsics; adds a 3D pose in meters to each grasp")
      ->type_name("FILE");
  command.add_flag_callback(
      "--no-pictures", [&] { predict.options.pictures = false; },
      "Write predictions.json without visualizations");
  command.add_flag("--profile", predict.profile, "Print the time and GFLOP/s of each op");
  add_tta_flags(command, predict.options.views);
  add_limit_flag(command, predict.max_detections);
  command.footer(
      "Example:\n  falconet predict runs/a/best.safetensors images/ --out runs/a/predictions");
}

Detector load_detector(const Path& model_file, std::optional<int> max_detections) {
  Detector detector = Detector::load(model_file);
  return max_detections ? with_detection_limit(detector, *max_detections) : std::move(detector);
}

Scores evaluate_result_file(const EvalArguments& arguments, const ReadOptions& options) {
  require_setting(arguments.tta_options == TtaOptions{} && !arguments.max_detections,
                  "--max-detections, --flip and --scales require a model file, not --predictions");
  const Dataset ground_truth = read_ground_truth(arguments.dataset_path, options);
  print_problems(ground_truth.problems);
  return compute_scores(ground_truth, read_predictions(arguments.result_file, ground_truth));
}

Scores evaluate_model_file(const EvalArguments& arguments, const ReadOptions& options) {
  const Detector detector = load_detector(arguments.model_file, arguments.max_detections);
  const auto [dataset, description] =
      read_held_out_set(detector, arguments.model_file, arguments.dataset_path, options);
  print_problems(dataset.problems);
  const Index object_count = count_max_objects(dataset);
  if (const auto limit = find_detection_limit(detector.settings());
      limit && *limit < object_count) {
    print_problems({{arguments.model_file,
                     fmt::format("returns at most {} detections per image, but an image has {} "
                                 "objects; --max-detections raises the limit",
                                 *limit, object_count)}});
  }
  const Evaluation evaluation = evaluate_and_analyze(detector, dataset, arguments.tta_options);
  print_problems(evaluation.skipped_images);
  const std::size_t scored_count = dataset.images.size() - evaluation.skipped_images.size();
  require(scored_count > 0, "{}: no image is readable", arguments.dataset_path);
  fmt::print(stderr, "Images scored: {}{}{}\n", scored_count, description.empty() ? "" : ", ",
             description);
  return evaluation.scores;
}

int run_command(const EvalArguments& arguments) {
  require_setting(arguments.model_file.empty() != arguments.result_file.empty(),
                  "eval requires either a model file or --predictions, but not both");
  Settings settings(arguments.settings);
  ReadOptions options;
  bind(settings, options);
  settings.require_all_known();

  const Scores scores = (arguments.model_file.empty() ? evaluate_result_file : evaluate_model_file)(
      arguments, options);
  fmt::print("{}", arguments.json ? scores.json() + "\n" : format_score_tables(scores));
  return kSuccess;
}

void print_omitted_files(const InputImages& inputs) {
  std::vector<std::string> counts;
  for (const auto& [kind, count] : {std::pair("depth maps and masks", inputs.sidecar_count),
                                    std::pair("visualizations", inputs.visualization_count),
                                    std::pair("not images", inputs.other_file_count)}) {
    if (count > 0) counts.push_back(fmt::format("{} ({})", count, kind));
  }
  if (!counts.empty()) fmt::print(stderr, "Files omitted: {}\n", join_strings(counts));
}

void print_limit_warning(const std::vector<Path>& images_at_limit, const Detector& detector) {
  if (images_at_limit.empty()) return;
  print_problems(
      {{images_at_limit.front(),
        fmt::format("reached the limit of {} detections, so objects may be missing; "
                    "--max-detections raises it. Images at the limit: {}",
                    find_detection_limit(detector.settings()).value(), images_at_limit.size())}});
}

/// SIGINT (Ctrl-C) and SIGTERM stop after the images that are in progress.
PredictReport predict_with_progress(const Detector& detector, const InputImages& inputs,
                                    const Path& output_directory, PredictOptions options) {
  ProgressBar progress_bar;
  progress_bar.began();
  options.on_progress = std::bind_front(&ProgressBar::show_image_progress, &progress_bar);
  options.should_stop = [&] { return progress_bar.wants_to_stop(); };
  return predict_files(detector, inputs.records, output_directory, options);
}

int run_command(const PredictArguments& arguments) {
  const Detector detector = load_detector(arguments.model_file, arguments.max_detections);
  const InputImages inputs = find_images({arguments.inputs.begin(), arguments.inputs.end()},
                                         detector.blueprint().labels, arguments.depth_file);
  print_problems(inputs.problems);
  print_omitted_files(inputs);
  PredictOptions options = arguments.options;
  if (arguments.camera_file) options.camera = read_camera(*arguments.camera_file);
  std::optional<Profile> profile;
  if (arguments.profile) profile.emplace();
  const PredictReport report =
      predict_with_progress(detector, inputs, arguments.output_directory, options);
  print_problems(report.problems);
  print_limit_warning(report.images_at_limit, detector);
  if (report.is_interrupted) {
    fmt::print(stderr, "Interrupted after {} of {} images, whose results are saved.\n",
               report.images, inputs.records.size());
  }
  if (profile) print_profile(*profile);
  if (!options.min_score)
    fmt::print(stderr,
               "The model's score threshold is {:.3g}. --min-score overrides it; use 0 for results "
               "to pass to eval.\n",
               detector.shown_score());
  fmt::print("Images: {}; predictions: {}; written to {}\n", report.images, report.predictions,
             arguments.output_directory);
  const bool is_complete =
      inputs.problems.empty() && report.problems.empty() && !report.is_interrupted;
  return is_complete ? kSuccess : kFailure;
}

}  // namespace

void add_prediction_commands(CLI::App& app, int& status) {
  add_command<EvalArguments>(
      app, "eval", "Evaluate a model or a result file: COCO AP (mAP) or grasp accuracy", status);
  add_command<PredictArguments>(app, "predict",
                                "Detect objects or grasps in images, and visualize them", status);
}

}  // namespace falconet::cli
