// The dataset statistics that `falconet data check` reports.
#pragma once

#include "falconet/data/datasets/read.h"

namespace falconet {

struct SplitSummary {
  std::string name;
  Index image_count = 0;
  Index background_count = 0;  ///< The number of images without annotations.
  Index crowd_count = 0;
  Index difficult_count = 0;
  std::vector<Index> class_counts;  ///< Instances per class, excluding crowds and difficult ones.

  Index instance_count() const;
};

struct DatasetSummary {
  std::string format;
  std::vector<std::string> class_names;
  /// The names of the tasks that have ground truth, then "depth" if every image has depth.
  std::vector<std::string> annotation_types;
  std::vector<SplitSummary> splits;
  bool held_out = false;  ///< True if the validation split is the holdout that training would make.
  std::vector<double> size_quantiles;  ///< sqrt(box area) in pixels, at each of kQuantileLevels.
  std::vector<Problem> problems;

  static constexpr std::array kQuantileLevels{0.0, 0.1, 0.5, 0.9, 1.0};

  Index image_count() const;
  Index instance_count() const;
  std::string to_json() const;
};

/// Runs the checks of a training run on every split, and counts the usable images and instances.
DatasetSummary summarize_dataset(SplitData data, const Preprocessing& preprocessing);

}  // namespace falconet
