// COCO result files: a JSON list with one row per prediction. Each task's PredictionHandler, in
// data/predictions, defines the keys of its rows.
#pragma once

#include <string>
#include <vector>

#include "falconet/data/datasets/dataset.h"
#include "falconet/data/predictions/prediction.h"

namespace falconet {

struct ImagePredictions {
  std::string file_name;
  std::vector<Prediction> predictions;
};

/// One line of JSON, with file_name and score in addition to the keys of the prediction's task.
std::string format_result_row(const std::string& file_name, const Prediction& prediction,
                              const Category& category);

void write_predictions(const Path& path, const std::vector<ImagePredictions>& images,
                       const std::vector<Category>& categories);

/// Returns one list per image of `dataset`, whose annotations determine the expected row type.
/// result_ids.h describes how a row identifies its image and class. Rows with an
/// unknown file name or class are skipped; throws if all rows are skipped.
std::vector<std::vector<Prediction>> read_predictions(const Path& path, const Dataset& dataset);

}  // namespace falconet
