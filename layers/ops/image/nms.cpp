#include "falconet/layers/ops/image/nms.h"

#include <ranges>

#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"
#include "falconet/layers/ops/image/greedy_suppression.h"

namespace falconet {
namespace {

Tensor trace_batched_nms(const Tensor& boxes, const Tensor& scores, const Tensor& groups,
                         const NmsOptions& options) {
  const Tensor count = get_size(scores, 0);
  const Tensor order = argsort(scores, 0, SortOrder::descending);
  // ONNX would swap the corners of an inverted box; ours has no area, and overlaps nothing.
  const Tensor sorted = index_select(boxes, 0, order);
  const Tensor corners =
      concatenate({get_top_left(sorted), maximum(get_top_left(sorted), slice(sorted, 1, 2, 4))}, 1);
  // ONNX takes a score for each group. A box scores its rank in its own group, which breaks ties,
  // and 0 in the other groups.
  const Tensor group_ids = unsqueeze(arange(max(pad(groups, 0, 0, 1)) + 1), 1);
  const Tensor ranks =
      eq(group_ids, index_select(groups, 0, order)) * (count - arange(count)).to(DType::float32);
  const Tensor selected = trace_op(
      Tensor::zeros({get_traced_row_count(scores.size(0)), 3}, DType::int64), "NonMaxSuppression",
      {unsqueeze(corners, 0), unsqueeze(ranks, 0), Tensor::from_indices({options.keep}),
       Tensor::full({1}, options.iou), Tensor::full({1}, 0.5)});
  // Its rows are (batch, group, box), ordered by group.
  return index_select(order, 0,
                      topk(select(selected, 1, 2), options.keep, 0, SortOrder::ascending).values);
}

}  // namespace

Tensor nms(const Tensor& boxes, const Tensor& scores, const NmsOptions& options) {
  return batched_nms(boxes, scores, zeros_like(scores).to(DType::int64), options);
}

Tensor batched_nms(const Tensor& boxes, const Tensor& scores, const Tensor& groups,
                   const NmsOptions& options) {
  require(scores.rank() == 1 && boxes.shape() == Shape{scores.size(0), 4} &&
              groups.shape() == scores.shape(),
          "nms: expected boxes [R, 4], scores [R] and groups [R], but got {}, {} and {}",
          boxes.shape(), scores.shape(), groups.shape());
  if (is_any_traced({boxes, scores, groups}))
    return trace_batched_nms(boxes, scores, groups, options);

  const std::vector<Box> rows = to_boxes(boxes);
  const std::vector<Index> group_ids = groups.indices();
  return suppress_greedily(scores, options.keep, [&](Index kept, Index i) {
    if (group_ids[kept] != group_ids[i]) return false;
    // IoU > threshold, without the division.
    const double intersection = intersection_area(rows[kept], rows[i]);
    return intersection > 0 &&
           intersection > options.iou * (rows[kept].area() + rows[i].area() - intersection);
  });
}

std::vector<ScoredBox> non_max_suppression(std::span<const ScoredBox> boxes,
                                           const NmsOptions& options) {
  const auto get_column = [&]<class T>(auto member) {
    std::vector<T> column;
    for (const ScoredBox& box : boxes) column.push_back(box.*member);
    return column;
  };
  const Tensor corners = to_tensor(get_column.operator()<Box>(&ScoredBox::box));
  const Tensor scores = Tensor::of(
      {std::ssize(boxes)}, get_column.operator()<double>(&ScoredBox::score), DType::float64);
  const Tensor groups = Tensor::from_indices(get_column.operator()<Index>(&ScoredBox::group));
  const Tensor keep_indices = batched_nms(corners, scores, groups, options);
  const Tensor kept = options.voting ? vote_boxes(corners, scores, groups, keep_indices)
                                     : index_select(corners, 0, keep_indices);
  std::vector<ScoredBox> result;
  for (const auto& [index, box] : std::views::zip(keep_indices.indices(), to_boxes(kept)))
    result.push_back({box, boxes[index].score, boxes[index].group});
  return result;
}

}  // namespace falconet
