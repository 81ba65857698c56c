#include "falconet/core/autograd/autograd.h"

#include <atomic>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "falconet/core/kernels/elementwise.h"
#include "falconet/core/kernels/reduce.h"

namespace falconet {
namespace {

thread_local int no_grad_depth = 0;
thread_local bool nan_detection_enabled = false;
thread_local RecordHook record_hook = nullptr;
std::atomic<Index> next_sequence_number = 0;

}  // namespace

/// A recorded op, or a leaf. A node points to the nodes of its inputs and holds no values: an
/// activation lives only as long as a backward function captures it.
struct Node {
  Node(std::string_view op, const Tensor& result)
      : op(op), shape(result.shape()), dtype(result.dtype()) {}

  /// Releases the inputs iteratively, since recursion would overflow the stack on a long chain.
  ~Node() {
    backward = nullptr;
    while (!inputs.empty()) {
      const std::shared_ptr<Node> input = std::move(inputs.back());
      inputs.pop_back();
      if (input.use_count() != 1) continue;
      input->backward = nullptr;
      for (auto& next : input->inputs) inputs.push_back(std::move(next));
    }
  }

  bool is_leaf() const { return inputs.empty(); }

  std::string op;
  Shape shape;
  DType dtype;
  Index sequence_number = next_sequence_number++;  // Larger than that of every input.
  std::vector<std::shared_ptr<Node>> inputs;       // Null where no gradient is needed.
  Backward backward;
  Tensor leaf_gradient;
};

namespace {

/// total += addend, in place if no other tensor shares the storage.
void accumulate(Tensor& total, Tensor addend) {
  const ProfileScope profile_scope("accumulate_grad", Pass::backward);
  const auto is_writable = [](const Tensor& t) { return t.is_sole_owner() && t.is_contiguous(); };
  if (!total.defined()) {
    total = std::move(addend);
    return;
  }
  if (!is_writable(total)) std::swap(total, addend);
  if (is_writable(total)) {
    total.add_from(addend);
  } else {
    total = kernels::map("accumulate_grad", std::plus(), total, addend);
  }
}

bool has_nan(const Tensor& x) {
  return x.defined() && is_floating_point(x.dtype()) &&
         std::isnan(kernels::sum_of_squares(x.detach()));
}

void check_output(std::string_view op, const Tensor& result, const std::vector<Tensor>& inputs) {
  if (!has_nan(result)) return;
  const auto nan_input = std::ranges::find_if(inputs, has_nan);
  if (nan_input == inputs.end()) fail("{}: produced a NaN in its output {}", op, result.shape());
  fail("{}: input {}, {}, already contains a NaN", op, nan_input - inputs.begin(),
       nan_input->shape());
}

void check_gradient(const Node& op, size_t input, const Tensor& gradient) {
  const Node& node = *op.inputs[input];
  require(gradient.shape() == node.shape && gradient.dtype() == node.dtype,
          "{}: input {} is {} {}, but backward returned a {} {} gradient", op.op, input,
          get_name(node.dtype), node.shape, get_name(gradient.dtype()), gradient.shape());
  require(!nan_detection_enabled || !has_nan(gradient),
          "{}: backward produced a NaN in the gradient of input {}, {}", op.op, input, node.shape);
}

/// Runs a node's backward function, and releases the activations that the function captured.
Gradients run_backward(Node& node, const Tensor& gradient) {
  require(node.backward != nullptr, "{}: backward has already run through this op", node.op);
  const ProfileScope profile_scope(node.op, Pass::backward);
  // Attribute a NaN to this op, and not to the ops inside its backward function.
  const FindNan disabled(false);
  Gradients gradients = std::exchange(node.backward, nullptr)(gradient);
  require(gradients.size() == node.inputs.size(),
          "{}: backward returned {} gradients for {} inputs", node.op, gradients.size(),
          node.inputs.size());
  return gradients;
}

void add_to_leaf(Node& leaf, Tensor gradient) {
  // Optimizers read and scale a leaf's gradient in place, so it must be contiguous and unshared.
  if (!gradient.is_sole_owner() || !gradient.is_contiguous()) gradient = gradient.clone();
  accumulate(leaf.leaf_gradient, std::move(gradient));
}

using UseCounts = std::unordered_map<const Node*, Index>;

/// How many times each node that `result` depends on is the input of another.
UseCounts count_uses(const Node& result) {
  UseCounts use_counts;
  for (std::vector unvisited{&result}; !unvisited.empty();) {
    const Node& node = *unvisited.back();
    unvisited.pop_back();
    for (const auto& input : node.inputs) {
      if (input && ++use_counts[input.get()] == 1) unvisited.push_back(input.get());
    }
  }
  return use_counts;
}

}  // namespace

bool is_grad_enabled() { return no_grad_depth == 0; }

bool needs_recording(const std::vector<Tensor>& inputs) {
  return is_grad_enabled() && std::ranges::any_of(inputs, &Tensor::requires_grad);
}

Tensor record(std::string_view name, const Tensor& result, const std::vector<Tensor>& inputs,
              Backward backward) {
  if (nan_detection_enabled) check_output(name, result, inputs);
  Tensor output = record_hook != nullptr ? record_hook(name, result, inputs) : result.detach();
  if (!needs_recording(inputs) || !is_floating_point(result.dtype())) return output;
  auto node = std::make_shared<Node>(name, result);
  for (const Tensor& input : inputs) node->inputs.push_back(input.node());
  node->backward = std::move(backward);
  return output.with_node(std::move(node));
}

RecordHook set_record_hook(RecordHook hook) { return std::exchange(record_hook, hook); }

void backward(const Tensor& result, const Tensor& grad_output,
              const GradientReadyCallback& on_gradient_ready) {
  require(result.requires_grad(),
          "backward: the tensor depends on no leaf that requires a gradient");
  require(grad_output.shape() == result.shape(),
          "backward: the result is {} but its gradient is {}", result.shape(), grad_output.shape());
  const NoGrad no_grad;
  UseCounts remaining_uses = on_gradient_ready ? count_uses(*result.node()) : UseCounts();

  // Reverse topological order: every consumer of a node's output runs before the node does.
  const auto is_newer = [](const Node* a, const Node* b) {
    return a->sequence_number > b->sequence_number;
  };
  std::map<Node*, Tensor, decltype(is_newer)> pending;
  pending[result.node().get()] = grad_output.detach().to(result.dtype());
  while (!pending.empty()) {
    auto entry = pending.extract(pending.begin());
    Node& node = *entry.key();
    Tensor gradient = std::move(entry.mapped());
    if (node.is_leaf()) {
      add_to_leaf(node, std::move(gradient));
      continue;
    }
    Gradients gradients = run_backward(node, gradient);
    gradient = {};
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (!node.inputs[i] || !gradients[i].defined()) continue;
      check_gradient(node, i, gradients[i]);
      accumulate(pending[node.inputs[i].get()], std::exchange(gradients[i], {}).detach());
    }
    if (!on_gradient_ready) continue;
    // Leaves are the oldest nodes, so they would otherwise all be visited last.
    for (const auto& input : node.inputs) {
      if (!input || !input->is_leaf() || --remaining_uses[input.get()] > 0) continue;
      if (auto ready = pending.extract(input.get())) add_to_leaf(*input, std::move(ready.mapped()));
      on_gradient_ready(input.get());
    }
  }
}

NoGrad::NoGrad() { ++no_grad_depth; }
NoGrad::~NoGrad() { --no_grad_depth; }

FindNan::FindNan(bool enabled)
    : previously_enabled_(std::exchange(nan_detection_enabled, enabled)) {}
FindNan::~FindNan() { nan_detection_enabled = previously_enabled_; }

Tensor Tensor::with_grad() const {
  require(is_floating_point(dtype_), "with_grad: expected a floating-point tensor, but got {}",
          get_name(dtype_));
  return with_node(std::make_shared<Node>("leaf", *this));
}

void Tensor::backward() const {
  require(count() == 1, "backward: expected one element, but the shape is {}", shape_);
  falconet::backward(*this, full(shape_, 1, dtype_));
}

Tensor Tensor::grad() const { return node_ ? node_->leaf_gradient : Tensor(); }

void Tensor::clear_grad() const {
  if (node_) node_->leaf_gradient = {};
}

}  // namespace falconet
