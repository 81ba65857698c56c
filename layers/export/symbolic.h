// What an op calls to describe itself in ONNX operators: its symbolic. Each function takes the op's
// computed `result` and returns it, traced if any input is traced and otherwise unchanged.
//
// An op that is composed of other ops needs no symbolic. A fused op either names an ONNX operator
// with trace_op(), or restates itself in simpler ops with trace_as().
#pragma once

#include <initializer_list>

#include "falconet/layers/export/graph.h"

namespace falconet {

/// True if `x` depends on an input of the graph that this thread is tracing.
bool is_traced(const Tensor& x);
bool is_any_traced(const std::vector<Tensor>& tensors);

/// A layout gives, for each axis of a tensor, the corresponding axis of its ONNX value. An empty
/// layout is the identity. This one holds an [N, H, W, C] tensor as ONNX's [N, C, H, W].
inline const Shape kChannelsFirst{0, 2, 3, 1};

/// `result` as the output of one ONNX node. `layout` applies to the result and to each input of the
/// same rank. An undefined input is an omitted optional one.
Tensor trace_op(const Tensor& result, std::string_view op_type, const std::vector<Tensor>& inputs,
                const graph::Attributes& attributes = {}, const Shape& layout = {});

/// trace_op() for a node with several outputs. At least one input must be traced.
std::vector<Tensor> trace_multi_output_op(const std::vector<Tensor>& results,
                                          std::string_view op_type,
                                          const std::vector<Tensor>& inputs,
                                          const graph::Attributes& attributes = {});

/// trace_op() for an elementwise operator. It promotes the inputs' dtypes and keeps their layout.
Tensor trace_elementwise(const Tensor& result, std::string_view op_type,
                         std::initializer_list<Tensor> inputs,
                         const graph::Attributes& attributes = {});

/// `result` as the ONNX value of `equivalent`, which computes the same thing from other ops.
Tensor trace_as(const Tensor& result, const Tensor& equivalent);

/// `result` as permute(x, axes). It only changes the layout: a Transpose is emitted when a later
/// node needs another layout, so consecutive convolutions stay channels-first.
Tensor trace_permute(const Tensor& result, const Tensor& x, const Shape& axes);

/// The layout of the ONNX value of `x`, with one entry for each axis.
Shape get_traced_layout(const Tensor& x);

/// The number of rows, at most `max_rows`, that an op with a data-dependent output size returns
/// while it is traced. It differs between the two traces of an export, which reveals the reshapes
/// that depend on it.
Index get_traced_row_count(Index max_rows);

}  // namespace falconet
