// Eager reverse-mode differentiation. Each op computes its output and records a function from the
// output's gradient to the inputs' gradients; backward() calls those in reverse order.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// One gradient for each input of an op, in order. An undefined gradient counts as zero.
using Gradients = std::vector<Tensor>;

/// Maps the gradient of an op's output to the gradients of its inputs. It runs at most once,
/// under NoGrad, and must not modify `grad_output`, which other ops may share.
using Backward = std::function<Gradients(const Tensor& grad_output)>;

/// Returns `result` as the output of the op `name` on `inputs`, some of which may be undefined.
/// Records nothing if no input requires a gradient, if `result` is int64 or bool, or under NoGrad.
Tensor record(std::string_view name, const Tensor& result, const std::vector<Tensor>& inputs,
              Backward backward);

/// False under NoGrad.
bool is_grad_enabled();

/// True if record() would record an op on these inputs.
bool needs_recording(const std::vector<Tensor>& inputs);

/// Called when a leaf's grad() is final: as soon as the last op that used the leaf has run. It is
/// not called for a leaf that is also used by an op that no gradient reaches.
using GradientReadyCallback = std::function<void(const Node* leaf)>;

/// Tensor::backward() for a `result` of any shape, starting from `grad_output`.
void backward(const Tensor& result, const Tensor& grad_output,
              const GradientReadyCallback& on_gradient_ready = {});

/// Disables recording on this thread for the lifetime of the object, like torch.no_grad().
class NoGrad {
 public:
  NoGrad();
  ~NoGrad();
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
};

/// Anomaly detection for the lifetime of the object: the first op on this thread whose output or
/// gradient contains a NaN throws an error that names the op. It costs a pass over each output.
class FindNan {
 public:
  explicit FindNan(bool enabled = true);
  ~FindNan();
  FindNan(const FindNan&) = delete;
  FindNan& operator=(const FindNan&) = delete;

 private:
  bool previously_enabled_;
};

/// Sees every record() call of a thread, also under NoGrad, and returns the result to use. The
/// ONNX tracer detects ops that have no symbolic with it.
using RecordHook = Tensor (*)(std::string_view name, const Tensor& result,
                              const std::vector<Tensor>& inputs);

/// Sets this thread's hook, which may be null, and returns the previous one.
RecordHook set_record_hook(RecordHook hook);

}  // namespace falconet
