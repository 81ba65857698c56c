#include "falconet/core/structures/tensor_conversion.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/greedy_suppression.h"

namespace falconet {
namespace {

/// oks() for each pair of poses, with the first as the ground truth: [R, R].
Tensor compute_pairwise_oks(const Tensor& keypoints, const Tensor& areas,
                            const std::vector<double>& oks_sigmas) {
  const Tensor variances =
      square(2 * Tensor::of({std::ssize(oks_sigmas)}, oks_sigmas, keypoints.dtype()));
  const Tensor distances = sum(square(unsqueeze(keypoints, 1) - unsqueeze(keypoints, 0)), 3);
  const Tensor scales = 2 * reshape(areas + std::numeric_limits<double>::epsilon(), {-1, 1, 1});
  return mean(exp(-distances / variances / scales), 2);
}

}  // namespace

Tensor oks_nms(const Tensor& keypoints, const Tensor& areas, const Tensor& scores,
               const Tensor& groups, const std::vector<double>& oks_sigmas,
               const NmsOptions& options) {
  require(
      scores.rank() == 1 && keypoints.shape() == Shape{scores.size(0), std::ssize(oks_sigmas), 2} &&
          areas.shape() == scores.shape() && groups.shape() == scores.shape(),
      "oks_nms: expected keypoints [R, {}, 2] and areas, scores and groups [R], but got {}, {}, {} "
      "and {}",
      oks_sigmas.size(), keypoints.shape(), areas.shape(), scores.shape(), groups.shape());
  if (is_any_traced({keypoints, areas, scores, groups})) {
    const Tensor overlaps = compute_pairwise_oks(keypoints, areas, oks_sigmas) > options.iou;
    return trace_greedy_suppression(scores, options.keep,
                                    eq(unsqueeze(groups, 1), groups) & overlaps);
  }

  const std::vector<Pose> poses = to_poses(keypoints);
  const std::vector<double> area_values = areas.values();
  const std::vector<Index> group_ids = groups.indices();
  return suppress_greedily(scores, options.keep, [&](Index kept, Index i) {
    return group_ids[kept] == group_ids[i] &&
           oks(poses[kept], poses[i], area_values[kept], oks_sigmas) > options.iou;
  });
}

}  // namespace falconet
