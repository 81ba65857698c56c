#include "falconet/train/inference/predict_files.h"

#include <ranges>
#include <set>

#include "falconet/core/runtime/parallel.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/data/io/input.h"
#include "falconet/data/predictions/handler.h"
#include "falconet/data/visualization/draw.h"
#include "falconet/models/detection_limits.h"
#include "falconet/train/inference/result_writer.h"

namespace falconet {
namespace {

constexpr const char* kResultFileName = "predictions.json";
constexpr const char* kVisualizationSuffix = ".pred.jpg";

Path canonicalize_path(const Path& path) {
  std::error_code error;
  const Path canonical =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : canonical;
}

/// Shortens the stem, so that a number and the suffixes fit in the 255 bytes of a file name.
Path shorten_stem(Path path) {
  constexpr std::size_t kMaxStemBytes = 228;
  const std::string stem = path.stem();
  std::size_t length = std::min(stem.size(), kMaxStemBytes);
  while (length > 1 && (stem[length] & 0xC0) == 0x80) --length;  // A UTF-8 continuation byte.
  return path.replace_filename(stem.substr(0, length));
}

/// Returns one path per record. No path equals another or overwrites an input image.
std::vector<Path> make_visualization_paths(const std::vector<ImageRecord>& records,
                                           const Path& output_directory) {
  std::set<Path> used_paths;
  for (const ImageRecord& record : records) used_paths.insert(canonicalize_path(record.path));
  std::vector<Path> paths;
  for (const ImageRecord& record : records) {
    const Path name = Path(record.file_name).lexically_normal();
    const bool escapes_directory = name.is_absolute() || *name.begin() == "..";
    const std::string stem =
        shorten_stem(output_directory / (escapes_directory ? name.filename() : name));
    Path path = stem + kVisualizationSuffix;
    for (int number = 2; !used_paths.insert(canonicalize_path(path)).second; ++number) {
      path = fmt::format("{}-{}{}", stem, number, kVisualizationSuffix);
    }
    paths.push_back(path);
  }
  return paths;
}

std::vector<Prediction> predict_and_filter(const Detector& detector, const ImageRecord& record,
                                           const Scene& scene, const PredictOptions& options) {
  const ProfileScope profile_scope(Profile::kStepScope);
  const PredictionHandler& handler = get_prediction_handler(detector.blueprint().labels);
  // Passing the threshold to the model saves work, unless detections below it affect the result.
  const bool needs_low_scores = options.views != TtaOptions{} || handler.keeps_top_prediction();
  std::vector<Prediction> predictions =
      needs_low_scores
          ? predict(detector, scene, options.views)
          : detector.predict(scene, options.min_score.value_or(detector.shown_score()));
  if (options.camera) handler.add_3d_poses(predictions, load_depth(record), *options.camera);
  const double threshold =
      options.min_score.value_or(handler.get_score_threshold(predictions, detector.shown_score()));
  std::erase_if(predictions,
                [&](const Prediction& prediction) { return prediction.score < threshold; });
  return predictions;
}

void validate_arguments(const Detector& detector, const Path& output_directory,
                        const PredictOptions& options) {
  const Task task = detector.blueprint().labels;
  require_setting(!options.camera || get_prediction_handler(task).has_3d_poses(),
                  "--camera computes gripper poses, but this model predicts {}",
                  kTaskNames[static_cast<int>(task)]);
  require_setting(
      is_directory_path(output_directory) ||
          !(has_image_extension(output_directory) || has_extension(output_directory, {".json"})),
      "{}: --out must be a directory, for the visualizations and {}", output_directory.string(),
      kResultFileName);
  validate(options.views, detector);
}

/// One image of a batch.
struct PredictionJob {
  const ImageRecord& record;
  const Path& visualization_path;
  std::optional<std::vector<Prediction>> predictions;  ///< Empty if unreadable or not started.
  Image image;                                         ///< Only if it is to be drawn.
  std::optional<Problem> problem;
};

void run_inference(PredictionJob& job, const Detector& detector, const PredictOptions& options) {
  if (options.should_stop && options.should_stop()) return;
  try {
    Scene scene =
        load_scene(job.record, detector.blueprint().preprocessing, options.views.get_max_scale());
    job.predictions = predict_and_filter(detector, job.record, scene, options);
    if (options.pictures)
      job.image = scene.reduction ? load_image(job.record) : std::move(scene.image);
  } catch (const Error& error) {
    job.problem = {job.record.path, get_error_cause(error, job.record.path) + "; skipped"};
  }
}

void write_visualization(PredictionJob& job, const Detector& detector) {
  if (!job.predictions) return;
  try {
    create_folder(job.visualization_path.parent_path());
    write_image(job.visualization_path,
                draw_predictions(std::move(job.image), *job.predictions, detector.categories()));
  } catch (const Error& error) {
    job.problem = {job.record.path, fmt::format("no visualization: {}", error.what())};
  }
}

void for_each_job(std::vector<PredictionJob>& jobs, const auto& run_job) {
  // The profiler does not record inside parallel loops, so profiling processes images serially.
  const Index grain_size = Profile::is_active() ? std::ssize(jobs) : 1;
  parallel_for_ranges(std::ssize(jobs), grain_size, [&](Index begin, Index end) {
    const ProfileScope profile_scope("reading and drawing images");
    for (Index i = begin; i < end; ++i) run_job(jobs[i]);
  });
}

void save_results(const std::vector<PredictionJob>& jobs, std::optional<int> detection_limit,
                  ResultWriter& writer, PredictReport& report) {
  for (const PredictionJob& job : jobs) {
    if (!job.predictions) continue;
    try {
      writer.append({job.record.file_name, *job.predictions});
    } catch (const Error& error) {
      fail("{}; stopped at {}. Images whose results are saved: {}", error.what(),
           job.record.path.string(), report.images);
    }
    ++report.images;
    report.predictions += std::ssize(*job.predictions);
    if (detection_limit && std::ssize(*job.predictions) >= *detection_limit) {
      report.images_at_limit.push_back(job.record.path);
    }
  }
}

}  // namespace

PredictReport predict_files(const Detector& detector, const std::vector<ImageRecord>& records,
                            const Path& output_directory, const PredictOptions& options) {
  validate_arguments(detector, output_directory, options);
  create_folder(output_directory);
  const std::vector<Path> visualization_paths = make_visualization_paths(records, output_directory);
  ResultWriter writer(output_directory / kResultFileName, detector.categories());
  if (records.empty()) writer.append({});
  PredictReport report;
  // Batches keep the rows in input order, and bound the decoded images that wait to be drawn.
  const Index batch_size = Index{options.pictures ? 2 : 8} * get_thread_count();
  for (Index begin = 0; begin < std::ssize(records) && !report.is_interrupted;
       begin += batch_size) {
    const Index end = std::min(begin + batch_size, std::ssize(records));
    std::vector<PredictionJob> jobs;
    for (Index i = begin; i < end; ++i) jobs.push_back({records[i], visualization_paths[i]});
    for_each_job(jobs, [&](PredictionJob& job) { run_inference(job, detector, options); });
    // Results are saved first, because visualizations can fill the disk.
    save_results(jobs, find_detection_limit(detector.settings()), writer, report);
    if (options.pictures) {
      for_each_job(jobs, [&](PredictionJob& job) { write_visualization(job, detector); });
    }
    for (const PredictionJob& job : jobs) {
      if (job.problem) report.problems.push_back(*job.problem);
      report.is_interrupted |= !job.problem && !job.predictions;
    }
    if (options.on_progress && !report.is_interrupted)
      options.on_progress(end, std::ssize(records));
  }
  if (report.images == 0 && !report.is_interrupted && !records.empty()) {
    fail("{}: {}", report.problems.front().file.string(), report.problems.front().message);
  }
  return report;
}

}  // namespace falconet
