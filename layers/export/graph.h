// A traced computation, with the structure, operator names and attributes of an ONNX graph.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "falconet/core/tensor/tensor.h"

namespace falconet::graph {

constexpr int kOpsetVersion = 16;

struct Graph;

using Attribute =
    std::variant<Index, double, std::string, std::vector<Index>, std::shared_ptr<const Graph>>;
using Attributes = std::map<std::string, Attribute>;

struct GraphNode {
  std::string op_type;
  std::vector<std::string> inputs, outputs;  ///< An empty input name omits an optional input.
  Attributes attributes;
};

/// A fixed size, or the name of a dynamic one.
using Dimension = std::variant<Index, std::string>;

/// An input or an output of a graph.
struct ValueInfo {
  std::string name;
  DType dtype;
  std::vector<Dimension> shape;
};

struct Graph {
  std::string name_prefix;  ///< Keeps the value names of a subgraph unique.
  std::vector<ValueInfo> inputs, outputs;
  std::map<std::string, Tensor> initializers;  ///< Contiguous, and never float64.
  std::vector<GraphNode> nodes;                ///< In topological order.
};

/// The number of `dtype` in ONNX's TensorProto.DataType.
constexpr int get_onnx_element_type(DType dtype) {
  return std::array{1, 11, 7, 9}[static_cast<int>(dtype)];
}

/// True if two initializers have the same shape, dtype and bits.
bool are_identical(const Tensor& a, const Tensor& b);

/// Removes the nodes and initializers that no output depends on.
void eliminate_dead_code(Graph& graph);

/// Given two traces of one function on different inputs, makes `graph` valid for both: a Reshape
/// size that differs becomes -1. Throws if anything else differs, since that means that a size or
/// a value of the example input became a constant.
void generalize_graph(Graph& graph, const Graph& other_trace);

}  // namespace falconet::graph
