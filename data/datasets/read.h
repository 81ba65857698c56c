// Reads and validates the dataset at a path. data/formats/formats.h lists the supported formats.
#pragma once

#include <optional>
#include <vector>

#include "falconet/core/base/settings.h"
#include "falconet/data/datasets/categories.h"
#include "falconet/data/datasets/folds.h"
#include "falconet/data/datasets/split.h"
#include "falconet/data/masks/mask_mode.h"

namespace falconet {

struct ReadOptions {
  bool crowds_as_objects = false;
  Task task = Task::boxes;  ///< The model's task, which decides among several annotation sets.
  /// One OKS sigma per keypoint, in the dataset's order. Empty selects the defaults.
  std::vector<double> oks_sigmas;
  std::string voc_origin = "auto";  ///< "auto", or "0" or "1" for 0- or 1-based VOC files.
  std::string format = "auto";
  std::string class_attribute;      ///< The VIA attribute with the class name; empty to infer it.
  std::string eval_split = "auto";  ///< "auto", "train", "val" or "test".
  MaskMode mask_mode = MaskMode::automatic;
};

void bind(Settings& settings, ReadOptions& options);

/// The validation data is `val_path` if set, else the dataset's validation split, else a 20%
/// holdout. A test split is never used.
Splits read_splits(const Path& path, const std::optional<Path>& val_path,
                   const ReadOptions& options);

/// The training and validation splits as one dataset, for cross-validation with fold().
Dataset read_all(const Path& path, const ReadOptions& options);

/// Reads `options.eval_split`. "auto" selects the first that exists of val, test and train.
Dataset read_evaluation_set(const Path& path, const ReadOptions& options);

/// Selects a split as read_evaluation_set does, but neither drops images nor cleans the
/// annotations. For COCO, VOC and VIA, the image files need not exist.
Dataset read_ground_truth(const Path& path, const ReadOptions& options);

enum class CheckLevel { full, labels_only };

/// Reads all predefined splits, and gives them one list of categories.
SplitData read_every_split(const Path& path, const ReadOptions& options,
                           CheckLevel check_level = CheckLevel::full);

}  // namespace falconet
