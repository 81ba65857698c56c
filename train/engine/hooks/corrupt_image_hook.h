#pragma once

#include <set>

#include "falconet/train/engine/hooks/run_context.h"
#include "falconet/train/engine/trainer.h"

namespace falconet {

/// Names each image that fails to decode, once, and records it in split.json so that repairing or
/// removing it does not block resuming. Small splits are decoded before the first step.
class CorruptImageHook final : public Hook {
 public:
  CorruptImageHook(const RunContext& context, Loader& loader)
      : context_(context), loader_(loader) {}

  void before_training() override;
  void between_steps() override;

  /// Each of `problems` has the path of an image of `dataset`, and the cause.
  void report_images(const Dataset& dataset, std::span<const Problem> problems);

 private:
  RunContext context_;
  Loader& loader_;
  size_t training_image_count_ =
      0;  ///< The count of the loader's skipped images, as last reported.
  std::set<Path> reported_paths_;
};

}  // namespace falconet
