#include "falconet/train/engine/cross_validation.h"

#include <ranges>
#include <set>

#include "falconet/core/base/text.h"
#include "falconet/data/io/input.h"
#include "falconet/train/checkpoint/split_manifest.h"
#include "falconet/train/engine/setup.h"

namespace falconet {
namespace {

Path get_fold_directory(const Path& output_directory, int index) {
  return output_directory / fmt::format("fold-{}", index + 1);
}

std::string format_folds_json(const CrossValidation& result, SplitBy by) {
  std::vector<std::string> fold_scores(result.folds.size());
  std::ranges::transform(result.folds, fold_scores.begin(), &Scores::json);
  return fmt::format("{{\"split\":\"{}\",\"mean\":{},\"folds\":[{}]}}\n",
                     by == SplitBy::object ? "object" : "image", result.mean_primary_metric(),
                     join_strings(fold_scores, ","));
}

/// Returns fold `index`, whose validation images are not among the `validated_paths` of the earlier
/// folds. fold() alone can violate that if an image was removed since those folds began.
Splits make_disjoint_fold(const Dataset& data, int index, const Folds& folds,
                          const std::set<Path>& validated_paths) {
  const auto is_validated = [&](const ImageRecord& image) {
    return validated_paths.contains(image.path);
  };
  Splits splits = fold(data, index, folds.count, folds.by);
  if (std::ranges::none_of(splits.val.images, is_validated)) return splits;

  Dataset remaining = data;
  std::erase_if(remaining.images, is_validated);
  const int remaining_count = folds.count - index;
  splits.val.images = remaining_count > 1 ? fold(remaining, 0, remaining_count, folds.by).val.images
                                          : remaining.images;
  std::set<Path> val_paths;
  for (const ImageRecord& image : splits.val.images) val_paths.insert(image.path);
  splits.train.images = data.images;
  std::erase_if(splits.train.images,
                [&](const ImageRecord& image) { return val_paths.contains(image.path); });
  return splits;
}

/// `directory` is set only on the main process.
CrossValidation run_folds(const Plan& plan, const Dataset& data, const Folds& folds,
                          const Path& output_directory,
                          const std::optional<RunDirectory>& directory, TrainingObserver& observer,
                          Team& team) {
  CrossValidation result;
  std::set<Path> validated_paths;
  for (int index = 0; index < folds.count; ++index) {
    const Path fold_directory = get_fold_directory(output_directory, index);
    const Path manifest_path = fold_directory / RunDirectory::kSplitManifest;
    const std::string manifest = team.broadcast_from_main(
        directory && is_file(manifest_path) ? read_file(manifest_path) : "");
    Splits splits = make_disjoint_fold(data, index, folds, validated_paths);
    if (!manifest.empty()) splits = restore_split(std::move(splits), manifest);
    for (const ImageRecord& image : splits.val.images) {
      if (!image.path.empty()) validated_paths.insert(image.path);  // Synthetic images have none.
    }
    if (directory) {
      observer.notice(fmt::format("Fold {} of {}: training on {} images, validating on {}",
                                  index + 1, folds.count, splits.train.images.size(),
                                  splits.val.images.size()));
    }
    const TrainingResult run =
        team.broadcast_from_main(RunDirectory::contains_run(fold_directory))
            ? resume(open_run(fold_directory, get_resume_overrides(plan), team), splits, &observer,
                     Clock::now(), team)
            : train(plan, splits, fold_directory, &observer, Clock::now(), team);
    result.stopped = !is_finished(run.status);
    if (result.stopped) break;
    if (!directory) continue;
    result.folds.push_back(run.last.value());
    write_file(directory->folds(), format_folds_json(result, folds.by));
  }
  return result;
}

}  // namespace

double CrossValidation::mean_primary_metric() const {
  double total = 0;
  for (const Scores& scores : folds) total += scores.headline();
  return total / std::max<double>(folds.size(), 1);
}

CrossValidation cross_validate(const Plan& plan, const Dataset& data, const Folds& folds,
                               const Path& output_directory, TrainingObserver& observer,
                               Team& team) {
  require_setting(plan.validation_data.empty(),
                  "cross-validation splits --data, so --val cannot also be given");
  require_setting(plan.max_evaluations > 0,
                  "setting train.evaluations: cross-validation needs at least 1");
  fold(data, 0, folds.count, folds.by);  // Fail before creating the directory.
  const Plan launch_plan(get_launch_layers(plan, team.world_size()));
  std::optional<RunDirectory> directory;
  if (team.is_main_process()) {
    for (int index = 0; index < folds.count; ++index)
      RunDirectory::require_available(get_fold_directory(output_directory, index));
    directory.emplace(RunDirectory::create(output_directory));
    write_file(directory->folds_config(), make_folds_config(launch_plan, folds));
  }
  try {
    return run_folds(launch_plan, data, folds, output_directory, directory, observer, team);
  } catch (const Error&) {
    // If the first fold did not start, leave the directory available for a corrected command.
    if (directory && !RunDirectory::contains_run(get_fold_directory(output_directory, 0)))
      std::filesystem::remove(directory->folds_config());
    throw;
  }
}

CrossValidation resume_folds(const SavedRun& run, const Dataset& data, TrainingObserver& observer,
                             Team& team) {
  require(run.folds.has_value(), "{}: this is not a cross-validation", run.directory.string());
  const Plan plan = run.resolve_plan();
  std::optional<RunDirectory> directory;
  if (team.is_main_process()) {
    directory.emplace(RunDirectory::reopen(run.directory));
    write_file(directory->folds_config(), make_folds_config(plan, *run.folds));
  }
  return run_folds(plan, data, *run.folds, run.directory, directory, observer, team);
}

}  // namespace falconet
