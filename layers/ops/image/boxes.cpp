#include "falconet/layers/ops/image/boxes.h"

#include <limits>

#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/activation.h"
#include "falconet/layers/ops/arithmetic.h"
#include "falconet/layers/ops/discrete.h"
#include "falconet/layers/ops/indexing.h"
#include "falconet/layers/ops/matmul.h"

namespace falconet {

Tensor get_top_left(const Tensor& boxes) { return slice(boxes, 1, 0, 2); }

Tensor get_box_sizes(const Tensor& boxes) { return slice(boxes, 1, 2, 4) - get_top_left(boxes); }

Tensor get_box_areas(const Tensor& boxes) {
  const Tensor sizes = get_box_sizes(boxes);
  return select(sizes, 1, 0) * select(sizes, 1, 1);
}

Tensor clip_boxes(const Tensor& boxes, const Tensor& image_size) {
  return minimum(relu(boxes), concatenate({image_size, image_size}, 0).to(boxes.dtype()));
}

Tensor find_large_boxes(const Tensor& boxes, const Tensor& min_size) {
  const Tensor sizes = get_box_sizes(boxes);
  return flatnonzero(minimum(select(sizes, 1, 0), select(sizes, 1, 1)) >=
                     min_size.to(boxes.dtype()));
}

Tensor box_iou(const Tensor& a, const Tensor& b) {
  const Tensor columns = transpose(b).contiguous();  // [4, B]
  const auto compute_overlap = [&](Index axis) {
    return relu(minimum(slice(a, 1, axis + 2, axis + 3), select(columns, 0, axis + 2)) -
                maximum(slice(a, 1, axis, axis + 1), select(columns, 0, axis)));
  };
  const Tensor intersection = compute_overlap(0) * compute_overlap(1);
  const Tensor union_area = unsqueeze(get_box_areas(a), 1) + get_box_areas(b) - intersection;
  return intersection / maximum(union_area, std::numeric_limits<float>::min());
}

Tensor vote_boxes(const Tensor& boxes, const Tensor& scores, const Tensor& groups,
                  const Tensor& keep_indices) {
  constexpr double kMinVotingIou = 0.5;
  // Halving the rows bounds the memory of the [kept, all] matrices on dense images.
  constexpr Index kMaxPairCount = Index{1} << 18;
  if (const Index count = keep_indices.count();
      count > 1 && count * scores.count() > kMaxPairCount && !is_traced(keep_indices)) {
    return concatenate(
        {vote_boxes(boxes, scores, groups, slice(keep_indices, 0, 0, count / 2)),
         vote_boxes(boxes, scores, groups, slice(keep_indices, 0, count / 2, count))},
        0);
  }
  const Tensor kept = index_select(boxes, 0, keep_indices);
  const Tensor group_ids = groups.to(boxes.dtype());
  const Tensor is_same_group =
      eq(unsqueeze(index_select(group_ids, 0, keep_indices), 1), group_ids);
  const Tensor weights =
      relu(box_iou(kept, boxes) - kMinVotingIou) * square(scores) * is_same_group;  // [kept, all]
  const Tensor total = sum(weights, 1, KeepAxis::yes);
  return where(total > 0, matmul(weights, boxes) / total, kept);
}

}  // namespace falconet
