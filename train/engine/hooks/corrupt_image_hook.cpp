#include "falconet/train/engine/hooks/corrupt_image_hook.h"

#include <numeric>

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/io/input.h"
#include "falconet/train/checkpoint/split_manifest.h"

namespace falconet {
namespace {

/// True if decoding every image is too brief to delay a run noticeably.
bool is_fast_to_decode(const Dataset& dataset) {
  constexpr Index kMaxPixelCount = 30'000'000;
  Index pixel_count = 0;
  for (const ImageRecord& image : dataset.images)
    pixel_count += Index{image.size.width} * image.size.height;
  return pixel_count <= kMaxPixelCount;
}

std::vector<Problem> find_corrupt_images(const Dataset& dataset,
                                         const Preprocessing& preprocessing) {
  std::vector<Problem> problems(dataset.images.size());
  parallel_for(std::ssize(problems), [&](Index i) {
    const ImageRecord& image = dataset.images[i];
    try {
      load_scene(image, preprocessing);
    } catch (const Error& error) {
      problems[i] = {image.path, get_error_cause(error, image.path) + "; skipped"};
    }
  });
  std::erase_if(problems, [](const Problem& problem) { return problem.message.empty(); });
  return problems;
}

}  // namespace

void CorruptImageHook::before_training() {
  const Splits& data = context_.data;
  if (is_fast_to_decode(data.train)) {
    std::vector<Index> image_indices(data.train.images.size());
    std::ranges::iota(image_indices, 0);
    loader_.preload(image_indices);
  }
  if (is_fast_to_decode(data.val))
    report_images(data.val, find_corrupt_images(data.val, context_.plan.blueprint.preprocessing));
  context_.timer.record_lap(Phase::load);
}

void CorruptImageHook::between_steps() {
  const auto& skipped_images = loader_.skipped_images();
  if (std::exchange(training_image_count_, skipped_images.size()) == skipped_images.size()) return;
  std::vector<Problem> problems;
  problems.reserve(skipped_images.size());
  for (const auto& [index, cause] : skipped_images)
    problems.push_back({context_.data.train.images[index].path, cause + "; skipped"});
  report_images(context_.data.train, problems);
}

void CorruptImageHook::report_images(const Dataset& dataset, std::span<const Problem> problems) {
  std::vector<std::string> warnings;
  for (const auto& [path, message] : problems) {
    if (reported_paths_.insert(path).second)
      warnings.push_back(fmt::format("warning: {}: {}", path.string(), message));
  }
  if (warnings.empty()) return;
  std::vector<std::string> file_names;
  for (const ImageRecord& image : dataset.images) {
    if (reported_paths_.contains(image.path)) file_names.push_back(image.file_name);
  }
  const Path manifest_path = context_.directory.split_manifest();
  write_file(manifest_path, add_corrupt_images(read_file(manifest_path), file_names));
  for (const std::string& warning : warnings) context_.observer.notice(warning);
}

}  // namespace falconet
