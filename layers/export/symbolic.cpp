#include "falconet/layers/export/symbolic.h"

#include <algorithm>

#include "falconet/core/kernels/elementwise.h"
#include "falconet/layers/export/tracer.h"
#include "falconet/layers/ops/indexing.h"

namespace falconet {

using graph::Tracer;

bool is_traced(const Tensor& x) {
  return Tracer::get_current() != nullptr && Tracer::get_current()->find_value(x).has_value();
}

bool is_any_traced(const std::vector<Tensor>& tensors) {
  return std::ranges::any_of(tensors, is_traced);
}

Tensor trace_op(const Tensor& result, std::string_view op_type, const std::vector<Tensor>& inputs,
                const graph::Attributes& attributes, const Shape& layout) {
  if (!is_any_traced(inputs)) return result;
  return Tracer::get_current()->add_node({result}, op_type, inputs, attributes, layout)[0];
}

std::vector<Tensor> trace_multi_output_op(const std::vector<Tensor>& results,
                                          std::string_view op_type,
                                          const std::vector<Tensor>& inputs,
                                          const graph::Attributes& attributes) {
  require(is_any_traced(inputs), "trace_multi_output_op: no input of {} is traced", op_type);
  return Tracer::get_current()->add_node(results, op_type, inputs, attributes, {});
}

Tensor trace_elementwise(const Tensor& result, std::string_view op_type,
                         std::initializer_list<Tensor> inputs,
                         const graph::Attributes& attributes) {
  const Tensor* first_traced = std::ranges::find_if(inputs, is_traced);
  if (first_traced == inputs.end()) return result;

  std::vector<const Tensor*> operands;
  for (const Tensor& input : inputs) operands.push_back(&input);
  const DType dtype = kernels::promote_dtypes(op_type, operands, result.dtype());
  // A traced input of lower rank broadcasts against the last axes, so it needs the identity layout.
  const bool keeps_layout = std::ranges::all_of(inputs, [&](const Tensor& input) {
    return !is_traced(input) || input.rank() == result.rank();
  });
  std::vector<Tensor> promoted;
  for (const Tensor& input : inputs) {
    Tensor& operand = promoted.emplace_back(input.to(dtype));
    while (keeps_layout && operand.rank() > 0 && operand.rank() < result.rank())
      operand = unsqueeze(operand, 0);
  }
  return trace_op(result, op_type, promoted, attributes,
                  keeps_layout ? get_traced_layout(*first_traced) : Shape());
}

Tensor trace_as(const Tensor& result, const Tensor& equivalent) {
  if (!is_traced(equivalent)) return result;
  Tracer& tracer = *Tracer::get_current();
  return tracer.bind_value(result, tracer.find_value(equivalent).value());
}

Tensor trace_permute(const Tensor& result, const Tensor& x, const Shape& axes) {
  if (!is_traced(x)) return result;
  Tracer::Value value = Tracer::get_current()->find_value(x).value();
  const Shape input_layout = get_traced_layout(x);
  value.layout = {};
  for (const Index axis : axes) value.layout.push_back(input_layout[axis]);
  return Tracer::get_current()->bind_value(result, value);
}

Shape get_traced_layout(const Tensor& x) {
  const Shape layout = is_traced(x) ? Tracer::get_current()->find_value(x)->layout : Shape();
  return layout.rank() > 0 ? layout : make_identity_permutation(x.rank());
}

Index get_traced_row_count(Index max_rows) {
  return std::min(Tracer::get_current()->row_count(), max_rows);
}

}  // namespace falconet
