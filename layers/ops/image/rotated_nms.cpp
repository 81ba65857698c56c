#include "falconet/core/structures/tensor_conversion.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/greedy_suppression.h"

namespace falconet {
namespace {

/// The t in [0, 1] for which lerp(start, end, t) is nearest to `value`.
Tensor inverse_lerp(const Tensor& value, const Tensor& start, const Tensor& end) {
  return clamp((value - start) / (end - start + eq(start, end)), 0, 1);
}

/// The rotated IoU of each pair (a, b): [R, R]. In a's frame, a is |x| <= u and |y| <= v. Clamping
/// b's boundary to that rectangle gives the boundary of the intersection, whose area is the line
/// integral of x dy. Unlike polygon clipping, this runs the same ops for every pair.
Tensor trace_pairwise_rotated_iou(const Tensor& grasps) {
  const auto of_a = [](const Tensor& column) { return reshape(column, {-1, 1, 1}); };
  const auto of_b = [](const Tensor& column) { return reshape(column, {1, -1, 1}); };
  const auto get_column = [&](Index i) { return select(grasps, 1, i); };
  const Tensor radians = get_column(4) * to_radians(1);
  const Tensor cos = trace_elementwise(radians, "Cos", {radians});
  const Tensor sin = trace_elementwise(radians, "Sin", {radians});

  // b's corners in a's frame: [a, b, corners].
  const Tensor along =
      of_b(get_column(2)) * Tensor::of({4}, {-0.5, 0.5, 0.5, -0.5}, grasps.dtype());
  const Tensor across =
      of_b(get_column(3)) * Tensor::of({4}, {-0.5, -0.5, 0.5, 0.5}, grasps.dtype());
  const Tensor dx =
      of_b(get_column(0)) - of_a(get_column(0)) + along * of_b(cos) - across * of_b(sin);
  const Tensor dy =
      of_b(get_column(1)) - of_a(get_column(1)) + along * of_b(sin) + across * of_b(cos);
  const Tensor x = dx * of_a(cos) + dy * of_a(sin);
  const Tensor y = dy * of_a(cos) - dx * of_a(sin);

  // The part of each edge with |y| <= v runs from x0 to x1.
  const auto get_next = [](const Tensor& corners) {
    return index_select(corners, 2, {1, 2, 3, 0});
  };
  const Tensor u = of_a(get_column(2) / 2);
  const Tensor v = of_a(get_column(3) / 2);
  const Tensor clamped_y = minimum(maximum(y, -v), v);
  const Tensor x0 = x + inverse_lerp(clamped_y, y, get_next(y)) * (get_next(x) - x);
  const Tensor x1 = x + inverse_lerp(get_next(clamped_y), y, get_next(y)) * (get_next(x) - x);

  // Along that part, the clamped x is constant at `first`, then linear, then constant at `last`.
  const Tensor first = minimum(maximum(x0, -u), u);
  const Tensor last = minimum(maximum(x1, -u), u);
  const Tensor middle = (inverse_lerp(first, x0, x1) + inverse_lerp(last, x0, x1)) / 2;
  const Tensor intersection =
      abs(sum((middle * first + (1 - middle) * last) * (get_next(clamped_y) - clamped_y), 2));
  const Tensor areas = get_column(2) * get_column(3);
  return intersection / (unsqueeze(areas, 1) + areas - intersection);
}

}  // namespace

Tensor rotated_nms(const Tensor& grasps, const Tensor& scores, const NmsOptions& options) {
  require(scores.rank() == 1 && grasps.shape() == Shape{scores.size(0), 5},
          "rotated_nms: expected grasps [R, 5] and scores [R], but got {} and {}", grasps.shape(),
          scores.shape());
  if (is_any_traced({grasps, scores})) {
    return trace_greedy_suppression(scores, options.keep,
                                    trace_pairwise_rotated_iou(grasps) > options.iou);
  }
  const std::vector<Grasp> rows = to_grasps(grasps);
  return suppress_greedily(scores, options.keep, [&](Index kept, Index i) {
    return iou(rows[kept], rows[i]) > options.iou;
  });
}

}  // namespace falconet
