#include "tests/support/onnx_cases.h"

#include <doctest/doctest.h>

#include <cstdlib>
#include <ranges>
#include <set>

#if FALCONET_ONNX
#include <onnx/checker.h>
#endif

#include "falconet/train/export/onnx_file.h"

namespace falconet::testing {
namespace {

void check_signature(const std::vector<graph::ValueInfo>& values, const NamedTensors& tensors) {
  REQUIRE(values.size() == tensors.size());
  for (const auto& value : values) {
    CAPTURE(value.name);
    REQUIRE(tensors.contains(value.name));
    const Tensor& tensor = tensors.at(value.name);
    CHECK(value.dtype == (is_floating_point(tensor.dtype()) ? DType::float32 : tensor.dtype()));
    REQUIRE(std::ssize(value.shape) == tensor.rank());
    for (const auto& [dimension, size] : std::views::zip(value.shape, tensor.shape())) {
      if (const Index* static_size = std::get_if<Index>(&dimension)) CHECK(*static_size == size);
    }
  }
}

void run_onnx_checker([[maybe_unused]] const std::string& bytes) {
#if FALCONET_ONNX
  onnx::ModelProto model;
  REQUIRE(model.ParseFromString(bytes));
  CHECK_NOTHROW(onnx::checker::check_model(model));
#endif
}

}  // namespace

void check_onnx_export(const std::string& name, const graph::Graph& graph,
                       const std::vector<OnnxCase>& cases) {
  CAPTURE(name);
  for (const auto& [inputs, expected_outputs] : cases) {
    check_signature(graph.inputs, inputs);
    check_signature(graph.outputs, expected_outputs);
  }
  if (!can_write_onnx()) return;
  const std::string bytes = serialize_onnx(graph, {});
  run_onnx_checker(bytes);

  const char* root = std::getenv("FALCONET_EXPORT_CASES");
  if (root == nullptr) return;
  const Path directory = Path(root) / name;
  create_folder(directory);
  write_file(directory / "model.onnx", bytes);
  for (const auto& [i, test_case] : std::views::enumerate(cases)) {
    write_safetensors(directory / fmt::format("{}.inputs", i), {test_case.inputs});
    write_safetensors(directory / fmt::format("{}.outputs", i), {test_case.expected_outputs});
  }
}

}  // namespace falconet::testing
