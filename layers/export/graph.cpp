#include "falconet/layers/export/graph.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <set>

namespace falconet::graph {
namespace {

constexpr std::string_view kDynamicValueHint =
    "Read dynamic sizes with get_size(), reshape_as() or -1, and do not read a traced tensor with "
    "item(), values() or data()";

/// `sizes` with -1 where it differs from `other_sizes`.
Tensor generalize_sizes(const Tensor& sizes, const Tensor& other_sizes) {
  std::vector<Index> merged = sizes.indices();
  for (auto&& [size, other_size] : std::views::zip(merged, other_sizes.indices())) {
    if (size != other_size) size = -1;
  }
  require(std::ranges::count(merged, -1) == 1,
          "cannot export a reshape to {} that has more than one dynamic size. {}",
          Shape(sizes.indices()), kDynamicValueHint);
  return Tensor::from_indices(merged);
}

}  // namespace

bool are_identical(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && a.dtype() == b.dtype() &&
         std::memcmp(a.storage()->as<std::byte>(), b.storage()->as<std::byte>(),
                     a.count() * get_element_size(a.dtype())) == 0;
}

void eliminate_dead_code(Graph& graph) {
  std::set<std::string> live_names;
  for (const ValueInfo& output : graph.outputs) live_names.insert(output.name);
  const auto is_live = [&](const std::string& name) { return live_names.contains(name); };
  for (const GraphNode& node : graph.nodes | std::views::reverse) {
    if (std::ranges::any_of(node.outputs, is_live)) live_names.insert_range(node.inputs);
  }
  std::erase_if(graph.nodes,
                [&](const GraphNode& node) { return std::ranges::none_of(node.outputs, is_live); });
  std::erase_if(graph.initializers, [&](const auto& entry) { return !is_live(entry.first); });
}

void generalize_graph(Graph& graph, const Graph& other_trace) {
  require(std::ranges::equal(graph.nodes, other_trace.nodes, {}, &GraphNode::inputs,
                             &GraphNode::inputs),
          "cannot export a computation whose ops depend on the input. {}", kDynamicValueHint);
  for (const auto& [node, other_node] : std::views::zip(graph.nodes, other_trace.nodes)) {
    require(node.op_type == other_node.op_type &&
                (node.op_type == "Loop" || node.attributes == other_node.attributes),
            "cannot export a {} whose attributes depend on the input. {}", node.op_type,
            kDynamicValueHint);
    for (const std::string& name : node.inputs) {
      const auto initializer = graph.initializers.find(name);
      if (initializer == graph.initializers.end()) continue;
      const Tensor& other = other_trace.initializers.at(name);
      if (are_identical(initializer->second, other)) continue;
      require(node.op_type == "Reshape" && name == node.inputs[1],
              "cannot export a {} whose constant operand {} depends on the input. {}", node.op_type,
              other.shape(), kDynamicValueHint);
      initializer->second = generalize_sizes(initializer->second, other);
    }
  }
}

}  // namespace falconet::graph
