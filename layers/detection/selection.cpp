#include "falconet/layers/detection/selection.h"

#include "falconet/layers/ops.h"

namespace falconet {

void SelectionOptions::bind(Settings& settings) {
  settings.bind("detect.min_score", min_score, {0, 1}, "Score threshold for detections");
  settings.bind("detect.candidates", pre_nms_top_k, {1, 1e5},
                "Maximum detections per image before NMS");
  settings.bind("detect.nms_iou", nms_threshold, {0, 1},
                "NMS threshold within a class: IoU for boxes, OKS for keypoints");
  settings.bind("detect.max_detections", max_detections, {1, 1e5}, "Maximum detections per image");
}

Candidates best_candidates(const Tensor& scores, const SelectionOptions& options) {
  const Index class_count = scores.size(-1);
  const Tensor flat_scores = reshape(scores, {-1});
  const Tensor above_threshold = flatnonzero(flat_scores > options.min_score);
  const auto [top_scores, order] =
      topk(index_select(flat_scores, 0, above_threshold), options.pre_nms_top_k);
  const Tensor indices = index_select(above_threshold, 0, order);
  return {floor_divide(indices, class_count), remainder(indices, class_count), top_scores};
}

Tensor distinct_candidates(const Candidates& candidates, const Tensor& boxes,
                           const SelectionOptions& options) {
  return batched_nms(boxes, candidates.scores, candidates.labels,
                     {options.nms_threshold, options.max_detections});
}

}  // namespace falconet
