// Expands the files and directories that are given to `falconet predict` into image records.
#pragma once

#include "falconet/data/datasets/dataset.h"

namespace falconet {

struct InputImages {
  std::vector<ImageRecord> records;
  std::vector<Problem> problems;  ///< Unreadable directories, which were skipped.
  // The files in the input directories that have no record.
  Index sidecar_count = 0;        ///< Depth maps and masks of other images.
  Index visualization_count = 0;  ///< Written by `predict` or `data show`.
  Index other_file_count = 0;     ///< Without the extension of an image.
};

/// Returns a record for each file in `inputs`, and for each image found recursively in each
/// directory. Sidecar files are omitted only if the datasets of `task` have them. Depth comes from
/// a sidecar file, or from `depth_path`, which requires a single image.
InputImages find_images(const std::vector<Path>& inputs, Task task,
                        const std::optional<Path>& depth_path = {});

}  // namespace falconet
