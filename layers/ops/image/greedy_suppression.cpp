#include "falconet/layers/ops/image/greedy_suppression.h"

#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/export/tracer.h"
#include "falconet/layers/ops.h"

namespace falconet {
namespace {

/// The body of an ONNX Loop: a row is kept unless a row that the previous iteration kept suppresses
/// it. A Loop body takes the iteration number and the condition before its own state.
std::shared_ptr<const graph::Graph> trace_suppression_iteration() {
  const std::string prefix = graph::Tracer::get_current()->make_unique_name("nms") + "/";
  const auto body = std::make_shared<graph::Graph>(graph::Graph{.name_prefix = prefix});
  graph::Tracer tracer(*body);
  const std::vector<graph::Dimension> row_shape{1, "candidates"};
  const std::vector<graph::Dimension> matrix_shape{"candidates", "candidates"};
  tracer.add_input(prefix + "iteration", Tensor::zeros({}, DType::int64), {});
  tracer.add_input(prefix + "condition", Tensor::zeros({}, DType::boolean), {});
  const Tensor is_kept = tracer.add_input(prefix + "is_kept", Tensor::zeros({1, 2}), row_shape);
  const Tensor suppresses =
      tracer.add_input(prefix + "suppresses", Tensor::zeros({2, 2}), matrix_shape);
  const Tensor next = eq(matmul(is_kept, suppresses), 0).to(DType::float32);
  tracer.add_output(prefix + "changed", sum(abs(next - is_kept)) > 0, {});
  tracer.add_output(prefix + "next_is_kept", next, row_shape);
  tracer.add_output(prefix + "next_suppresses", suppresses, matrix_shape);
  graph::eliminate_dead_code(*body);
  return body;
}

}  // namespace

// After n iterations the n highest-scoring rows have their greedy results, so the loop converges to
// the greedy solution; in practice within a few iterations.
Tensor trace_greedy_suppression(const Tensor& scores, Index max_count, const Tensor& suppresses) {
  const Tensor count = get_size(scores, 0);
  const Tensor order = argsort(scores, 0, SortOrder::descending);
  const Tensor is_lower = arange(count) > unsqueeze(arange(count), 1);
  const Tensor matrix =
      (index_select(index_select(suppresses, 0, order), 1, order) & is_lower).to(DType::float32);
  const Tensor all_kept = unsqueeze(full_like(scores.to(DType::float32), 1), 0);
  const Tensor is_kept =
      trace_multi_output_op({all_kept, matrix}, "Loop", {count, count > 0, all_kept, matrix},
                            {{"body", trace_suppression_iteration()}})[0];
  return index_select(order, 0,
                      topk(flatnonzero(is_kept), max_count, 0, SortOrder::ascending).values);
}

}  // namespace falconet
