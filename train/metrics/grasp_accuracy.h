// The rectangle metric, the standard accuracy measure for grasp detection.
#pragma once

#include <vector>

#include "falconet/data/datasets/dataset.h"
#include "falconet/data/predictions/prediction.h"

namespace falconet {

/// True if one rectangle of `ground_truth` is within 30 degrees of `grasp` and has an IoU above
/// 0.25 with it.
bool is_correct_grasp(const Grasp& grasp, const std::vector<Grasp>& ground_truth);

/// The fraction of annotated images whose highest-scoring grasp is correct. `predictions` has one
/// list per image of `ground_truth`, which need not be sorted; an empty list counts as incorrect.
double grasp_accuracy(const Dataset& ground_truth,
                      const std::vector<std::vector<Prediction>>& predictions);

}  // namespace falconet
