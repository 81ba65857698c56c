#include "falconet/data/predictions/grasp_predictions.h"

#include <cmath>

namespace falconet {

const Prediction* find_best_grasp(const std::vector<Prediction>& predictions) {
  const Prediction* best = nullptr;
  for (const Prediction& prediction : predictions) {
    if (!prediction.grasp || !is_valid(*prediction.grasp) || std::isnan(prediction.score)) continue;
    if (best == nullptr || prediction.score > best->score) best = &prediction;
  }
  return best;
}

std::vector<Prediction> with_poses(std::vector<Prediction> predictions, const DepthMap& depth,
                                   const Camera& camera) {
  for (Prediction& prediction : predictions) {
    if (prediction.grasp) prediction.pose = compute_grasp_pose(*prediction.grasp, depth, camera);
  }
  std::erase_if(predictions, [](const Prediction& prediction) { return !prediction.pose; });
  return predictions;
}

}  // namespace falconet
