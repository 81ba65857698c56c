#include "falconet/layers/export/tracer.h"

#include <algorithm>
#include <utility>

#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/indexing.h"

namespace falconet::graph {
namespace {

thread_local Tracer* current_tracer = nullptr;

/// ONNX graphs compute in float32, also where the traced function uses float64.
DType get_export_dtype(DType dtype) { return is_floating_point(dtype) ? DType::float32 : dtype; }

/// A contiguous copy that no record hook sees.
Tensor copy_untraced(const Tensor& x, DType dtype) {
  Tensor copy = Tensor::empty(x.shape(), dtype);
  copy.copy_from(x);
  return copy;
}

/// The record hook. An op's result counts as unsupported until the op's symbolic replaces it, so
/// an op without a symbolic is rejected instead of being folded into a constant.
Tensor trace_recorded_op(std::string_view name, const Tensor& result,
                         const std::vector<Tensor>& inputs) {
  if (!is_any_traced(inputs)) return result.detach();
  // Tensor::clone() and to() are in core/, which does not know ONNX, so their symbolics are here.
  if (name == "clone" || name == "cast") {
    const DType dtype = get_export_dtype(result.dtype());
    if (dtype == get_export_dtype(inputs[0].dtype())) return trace_as(result, inputs[0]);
    return trace_op(result, "Cast", inputs, {{"to", Index{get_onnx_element_type(dtype)}}},
                    get_traced_layout(inputs[0]));
  }
  // A custom op that computes its result from detached inputs with other ops is already traced.
  const auto value = current_tracer->find_value(result);
  if (value && value->unsupported_op.empty()) return result.detach();
  return current_tracer->bind_value(result, {.unsupported_op = std::string(name)});
}

}  // namespace

Tracer::Tracer(Graph& graph, const std::vector<Parameter>& weights, Index row_count)
    : graph_(graph),
      row_count_(row_count),
      outer_tracer_(std::exchange(current_tracer, this)),
      outer_hook_(set_record_hook(trace_recorded_op)) {
  for (const auto& [name, tensor] : weights) weight_names_.emplace(tensor.storage(), name);
}

Tracer::~Tracer() {
  current_tracer = outer_tracer_;
  set_record_hook(outer_hook_);
}

Tracer* Tracer::get_current() { return current_tracer; }

Tensor Tracer::add_input(const std::string& name, const Tensor& example,
                         std::vector<Dimension> shape) {
  graph_.inputs.push_back({name, get_export_dtype(example.dtype()), std::move(shape)});
  return bind_value(example, {name});
}

void Tracer::add_output(const std::string& name, const Tensor& x, std::vector<Dimension> shape) {
  if (const auto value = find_value(x)) {
    require(value->unsupported_op.empty(),
            "cannot export the output {}: it depends on the op {}, which has no ONNX symbolic "
            "(see layers/export/symbolic.h)",
            name, value->unsupported_op);
  }
  const std::string value_name = materialize(x, make_identity_permutation(x.rank()));
  graph_.nodes.push_back({"Identity", {value_name}, {name}});
  graph_.outputs.push_back({name, get_export_dtype(x.dtype()), std::move(shape)});
}

std::optional<Tracer::Value> Tracer::find_value(const Tensor& x) const {
  const auto entry = traced_.find(x.storage());
  if (entry == traced_.end()) return std::nullopt;
  const auto& [example, value] = entry->second;
  const bool is_raw_view =
      x.shape() != example.shape() || x.strides() != example.strides() || x.storage_offset() != 0;
  return is_raw_view ? Value{.unsupported_op = "view"} : value;
}

Tensor Tracer::bind_value(const Tensor& example, Value value) {
  if (value.layout.rank() == 0) value.layout = make_identity_permutation(example.rank());
  // A storage of its own identifies the tensor, also after detach().
  Tensor copy = copy_untraced(example, example.dtype());
  traced_.emplace(copy.storage(), TracedTensor{copy, std::move(value)});
  return copy;
}

std::vector<Tensor> Tracer::add_node(const std::vector<Tensor>& results, std::string_view op_type,
                                     const std::vector<Tensor>& inputs,
                                     const Attributes& attributes, const Shape& layout) {
  std::vector<Tensor> outputs;
  outputs.reserve(results.size());
  for (const Tensor& input : inputs) {
    const auto value = find_value(input);
    if (!value || value->unsupported_op.empty()) continue;
    for (const Tensor& result : results)
      outputs.push_back(bind_value(result, {.unsupported_op = value->unsupported_op}));
    return outputs;
  }

  GraphNode node{.op_type = std::string(op_type), .attributes = attributes};
  for (const Tensor& input : inputs) {
    const Shape own =
        input.rank() == layout.rank() ? layout : make_identity_permutation(input.rank());
    node.inputs.push_back(input.defined() ? materialize(input, own) : "");
  }
  for (const Tensor& result : results) {
    const std::string suffix = outputs.empty() ? "" : fmt::format(".{}", outputs.size());
    node.outputs.push_back(make_unique_name(op_type) + suffix);
    outputs.push_back(bind_value(result, {node.outputs.back(), layout}));
  }
  graph_.nodes.push_back(std::move(node));
  return outputs;
}

std::string Tracer::make_unique_name(std::string_view stem) const {
  return fmt::format("{}{}_{}", graph_.name_prefix, stem,
                     graph_.nodes.size() + graph_.initializers.size());
}

std::string Tracer::materialize(const Tensor& x, const Shape& layout) {
  const auto value = find_value(x);
  if (value && value->layout == layout) return value->name;
  // Axis layout[i] of the result is axis i of x.
  Shape permutation = layout;
  for (int axis = 0; axis < x.rank(); ++axis)
    permutation[layout[axis]] = value ? value->layout[axis] : axis;
  if (!value) return add_initializer(permute(x, permutation));
  const std::string name = make_unique_name("Transpose");
  graph_.nodes.push_back({"Transpose",
                          {value->name},
                          {name},
                          {{"perm", std::vector(permutation.begin(), permutation.end())}}});
  return name;
}

std::string Tracer::add_initializer(const Tensor& x) {
  const Tensor values = copy_untraced(x, get_export_dtype(x.dtype()));
  const auto weight = weight_names_.find(x.storage());
  std::string name = weight != weight_names_.end() ? weight->second : make_unique_name("constant");
  // A weight that several nodes share is stored once.
  if (const auto existing = graph_.initializers.find(name); existing != graph_.initializers.end()) {
    if (are_identical(existing->second, values)) return name;
    name = make_unique_name(name);
  }
  graph_.initializers.emplace(name, values);
  return name;
}

Graph trace_graph(const std::function<void(Tracer& tracer, int example_index)>& function,
                  const std::vector<Parameter>& weights) {
  std::array<Graph, 2> graphs;
  for (const int example_index : {0, 1}) {
    Tracer tracer(graphs[example_index], weights, /*row_count=*/example_index);
    function(tracer, example_index);
    eliminate_dead_code(graphs[example_index]);
  }
  generalize_graph(graphs[1], graphs[0]);
  return std::move(graphs[1]);
}

}  // namespace falconet::graph
