// Selection of predicted grasps, and their 3D poses.
#pragma once

#include <vector>

#include "falconet/data/predictions/prediction.h"

namespace falconet {

/// The highest-scoring prediction that has a valid grasp, the first on ties; null if none has one.
const Prediction* find_best_grasp(const std::vector<Prediction>& predictions);

/// Sets Prediction::pose with grasp_pose(), and drops the predictions that have no feasible pose.
std::vector<Prediction> with_poses(std::vector<Prediction> predictions, const DepthMap& depth,
                                   const Camera& camera);

}  // namespace falconet
