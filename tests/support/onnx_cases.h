// Checks exported graphs. ONNX's checker runs on each. If FALCONET_EXPORT_CASES names a directory,
// the graph and its expected outputs are also saved there, for tests/onnxruntime/check_exports.py.
#pragma once

#include <string>
#include <vector>

#include "falconet/core/tensor/safetensors.h"
#include "falconet/layers/export/graph.h"

namespace falconet::testing {

struct OnnxCase {
  NamedTensors inputs, expected_outputs;
};

/// Also checks that the graph has exactly the inputs and outputs of each case. `name` is unique.
void check_onnx_export(const std::string& name, const graph::Graph& graph,
                       const std::vector<OnnxCase>& cases);

}  // namespace falconet::testing
