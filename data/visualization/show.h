// Visualization of training samples, for `falconet data show`.
#pragma once

#include "falconet/data/loader/loader.h"

namespace falconet {

/// Writes the loader's first `sample_count` samples with their ground truth, as
/// `output_directory/001-NAME.sample.jpg` and so on. Multiple input streams are drawn side by side.
/// The default augmentation only flips; set its `flip` to 0 to disable it.
void show_samples(const Dataset& dataset, const LoaderOptions& options, Index sample_count,
                  const Path& output_directory);

}  // namespace falconet
