#include "falconet/layers/detection/matcher.h"

namespace falconet {

std::vector<Match> match(std::span<const Box> boxes, std::span<const Object> ground_truth,
                         const MatcherOptions& options) {
  constexpr double kCrowdIou = 0.001;
  std::vector<Match> matches(boxes.size());
  std::vector<double> best_iou(boxes.size());
  // The best boxes of every ground-truth object, including ties.
  std::vector<size_t> best_box_indices;

  for (int gt_index = 0; gt_index < std::ssize(ground_truth); ++gt_index) {
    const Object& object = ground_truth[gt_index];
    const size_t first_tie = best_box_indices.size();
    double max_iou = 0;
    for (size_t i = 0; i < boxes.size(); ++i) {
      const double overlap = iou(object.box, boxes[i]);
      if (overlap == 0) continue;
      if (object.crowd) {
        if (overlap >= kCrowdIou) matches[i].kind = Match::Kind::ignored;
        continue;
      }
      if (overlap > best_iou[i]) {
        best_iou[i] = overlap;
        matches[i].object = gt_index;
      }
      if (overlap > max_iou) best_box_indices.resize(first_tie);
      if (overlap >= max_iou) best_box_indices.push_back(i);
      max_iou = std::max(max_iou, overlap);
    }
  }

  for (size_t i = 0; i < boxes.size(); ++i) {
    if (best_iou[i] == 0) continue;
    if (best_iou[i] >= options.negative_iou) matches[i].kind = Match::Kind::ignored;
    if (best_iou[i] >= options.positive_iou) matches[i].kind = Match::Kind::positive;
  }
  if (options.allow_low_quality_matches) {
    for (const size_t i : best_box_indices) matches[i].kind = Match::Kind::positive;
  }
  return matches;
}

}  // namespace falconet
