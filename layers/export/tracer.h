// Converts a function of tensors to a Graph by running it, like torch.jit.trace. While a Tracer
// exists, each op on its thread adds its own symbolic (symbolic.h) to the graph.
#pragma once

#include <functional>
#include <unordered_map>

#include "falconet/core/autograd/autograd.h"
#include "falconet/layers/export/graph.h"
#include "falconet/layers/modules/module.h"

namespace falconet::graph {

class Tracer {
 public:
  /// Initializers take the names of `weights`. See get_traced_row_count() for `row_count`.
  explicit Tracer(Graph& graph, const std::vector<Parameter>& weights = {}, Index row_count = 1);
  ~Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;

  /// The innermost tracer of this thread, or null.
  static Tracer* get_current();

  /// Returns a copy of `example` that stands for the new input.
  Tensor add_input(const std::string& name, const Tensor& example, std::vector<Dimension> shape);
  /// Throws, naming the op, if `x` depends on an op that has no symbolic.
  void add_output(const std::string& name, const Tensor& x, std::vector<Dimension> shape);

  // The rest is for symbolic.cpp.

  /// What a traced tensor stands for.
  struct Value {
    std::string name;
    Shape layout;
    std::string unsupported_op;  ///< If not empty, the op that has no symbolic; there is no name.
  };

  /// Nothing for a constant.
  std::optional<Value> find_value(const Tensor& x) const;
  /// Returns a copy of `example` that stands for `value`.
  Tensor bind_value(const Tensor& example, Value value);
  /// Adds a node, and returns copies of `results` that stand for its outputs.
  std::vector<Tensor> add_node(const std::vector<Tensor>& results, std::string_view op_type,
                               const std::vector<Tensor>& inputs, const Attributes& attributes,
                               const Shape& layout);
  std::string make_unique_name(std::string_view stem) const;
  Index row_count() const { return row_count_; }

 private:
  struct TracedTensor {
    Tensor example;  ///< Keeps the storage, and so the key, alive.
    Value value;
  };

  /// The name of the ONNX value of `x` in `layout`, after adding a Transpose or an initializer.
  std::string materialize(const Tensor& x, const Shape& layout);
  std::string add_initializer(const Tensor& x);

  Graph& graph_;
  Index row_count_;
  NoGrad no_grad_;
  Tracer* outer_tracer_;
  RecordHook outer_hook_;
  std::unordered_map<const Storage*, TracedTensor> traced_;
  std::unordered_map<const Storage*, std::string> weight_names_;
};

/// Traces `function` on two examples, numbered 0 and 1, and generalizes over the sizes that differ.
/// `function` adds the inputs, computes, and adds the outputs. The two examples must have different
/// values, and different sizes along each dynamic axis.
Graph trace_graph(const std::function<void(Tracer& tracer, int example_index)>& function,
                  const std::vector<Parameter>& weights = {});

}  // namespace falconet::graph
