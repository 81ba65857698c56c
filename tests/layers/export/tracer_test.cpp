#include "falconet/layers/export/tracer.h"

#include <ranges>
#include <set>

#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/modules/layers.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/op_table.h"
#include "falconet/layers/ops/pointwise.h"
#include "tests/support/common.h"
#include "tests/support/onnx_cases.h"

namespace falconet {
namespace {

using namespace testing;
using Inputs = const std::vector<Tensor>&;

/// Traces `function` on examples[0] and examples[1], and checks the graph on every example.
void check_function(const std::string& name, const Function& function,
                    const std::vector<std::vector<Tensor>>& examples) {
  const auto get_input_name = [](Index i) { return fmt::format("x{}", i); };
  const auto get_dynamic_shape = [](const std::string& stem, const Tensor& x) {
    std::vector<graph::Dimension> shape(x.rank());
    for (int axis = 0; axis < x.rank(); ++axis) shape[axis] = fmt::format("{}_{}", stem, axis);
    return shape;
  };
  const graph::Graph graph = graph::trace_graph([&](graph::Tracer& tracer, int example_index) {
    std::vector<Tensor> inputs;
    for (const auto& [i, x] : std::views::enumerate(examples[example_index]))
      inputs.push_back(
          tracer.add_input(get_input_name(i), x, get_dynamic_shape(get_input_name(i), x)));
    const Tensor y = function(inputs);
    tracer.add_output("y", y, get_dynamic_shape("y", y));
  });
  std::vector<OnnxCase> cases;
  for (const std::vector<Tensor>& inputs : examples) {
    OnnxCase& test_case =
        cases.emplace_back(OnnxCase{.expected_outputs = {{"y", function(inputs)}}});
    for (const auto& [i, x] : std::views::enumerate(inputs))
      test_case.inputs[get_input_name(i)] = x;
  }
  check_onnx_export(name, graph, cases);
}

/// check_function() with one normally distributed input of each shape.
void check_unary_function(const std::string& name,
                          const std::function<Tensor(const Tensor&)>& function,
                          const std::vector<Shape>& shapes = {{4, 5}, {6, 7}, {9, 3}}) {
  Random random(0);
  std::vector<std::vector<Tensor>> examples;
  examples.reserve(shapes.size());
  for (const Shape& shape : shapes) examples.push_back({Tensor::normal(shape, 2, random)});
  check_function(name, [&](Inputs x) { return function(x[0]); }, examples);
}

TEST_CASE("each op in the op table exports, or is rejected as having no symbolic") {
  // The losses and the training-mode ops; ops whose RoIs or cells are C++ lists; and ops that
  // export only for one image or an integer scale factor, which the tests below and the models'
  // cover.
  const std::set<std::string> unsupported{"batch_norm",
                                          "binary_cross_entropy",
                                          "deform_conv_at",
                                          "dropout",
                                          "focal_confidence_loss",
                                          "focal_loss",
                                          "gather_patches",
                                          "l1_loss",
                                          "mse_loss",
                                          "pyramid_roi_align",
                                          "roi_align",
                                          "roi_pool",
                                          "sample_points",
                                          "smooth_l1_loss",
                                          "upsample_bilinear",
                                          "upsample_nearest"};
  for (const auto& [name, cases] : make_op_table()) {
    for (const auto& [i, op] : std::views::enumerate(cases)) {
      const auto is_small = [](const Tensor& x) { return x.count() > 0 && x.count() < 5000; };
      if (!std::ranges::all_of(op.inputs, is_small)) continue;
      std::vector<Tensor> scaled = op.inputs;
      for (Tensor& x : scaled) x = 0.9 * x;
      const std::string error = get_error_message([&] {
        check_function(fmt::format("op-{}-{}", name, i), op.function, {op.inputs, scaled});
      });
      INFO(name, ": ", error);
      const bool is_batched_deform_conv = name == "deform_conv2d" && op.inputs[0].size(0) > 1;
      CHECK((unsupported.contains(name) || is_batched_deform_conv
                 ? error.contains("no ONNX symbolic")
                 : error.empty()));
    }
  }
}

TEST_CASE("int64 and bool ops export with dynamic sizes") {
  const auto to_integers = [](const Tensor& x) { return (3 * x).to(DType::int64); };
  check_unary_function("argmax", [](const Tensor& x) { return argmax(x, 0); });
  check_unary_function("topk", [](const Tensor& x) { return topk(x, 4, 1).indices; });
  check_unary_function("sort-ties",
                       [&](const Tensor& x) { return sort(to_integers(x), 0).indices; });
  check_unary_function("nonzero", [](const Tensor& x) { return nonzero(x > 1); });
  check_unary_function("nonzero-empty", [](const Tensor& x) { return nonzero(x > 100); });
  check_unary_function("logical",
                       [](const Tensor& x) { return ((x > 0) & ~(x >= 2)) | (x <= -2); });
  check_unary_function("floor", [](const Tensor& x) { return floor(x); });
  check_unary_function("floor_divide",
                       [&](const Tensor& x) { return floor_divide(to_integers(x), 4); });
  check_unary_function("remainder", [&](const Tensor& x) { return remainder(to_integers(x), -4); });
  check_unary_function("promotion",
                       [&](const Tensor& x) { return (1 - (x < 0)) * x + to_integers(x) / 2; });
  check_unary_function("integer-reductions",
                       [&](const Tensor& x) { return sum(x > 0, 1) + min(to_integers(x), 1); });
  check_unary_function(
      "sizes", [](const Tensor& x) { return full_like(x, 2) * arange(get_size(x, 1)) + mean(x); });
}

TEST_CASE("self-attention over the cells of a feature map exports for any image size") {
  Random random(0);
  const Conv2d conv({3, 8}, random);
  const LayerNorm norm(8);
  check_unary_function(
      "attention",
      [&](const Tensor& x) {
        const Tensor features = upsample_nearest(conv(x), {2 * x.size(1), 2 * x.size(2)});
        const Tensor tokens = norm(reshape(features, {1, features.size(1) * features.size(2), 8}));
        const Tensor heads = permute(reshape(tokens, {1, -1, 2, 4}), {0, 2, 1, 3});
        const Tensor attended =
            scaled_dot_product_attention(heads, heads, heads, {.is_causal = true});
        return features + gelu(reshape_as(permute(attended, {0, 2, 1, 3}), features));
      },
      {{1, 2, 3, 3}, {1, 4, 5, 3}, {1, 3, 1, 3}});
}

TEST_CASE("each kind of NMS exports, also along a chain of overlaps and with no rows") {
  Random random(0);
  std::vector<std::vector<Tensor>> examples;
  for (const Index count : {3, 40, 0})
    examples.push_back(
        {Tensor::uniform({count, 5}, 2, 20, random), Tensor::uniform({count}, 0, 1, random)});
  // Each row overlaps only its neighbors, so greedy suppression keeps every second one.
  examples.push_back({Tensor::of({5}, {3, 0, 0, 0, 0}) * unsqueeze(arange(9), 1) +
                          Tensor::of({5}, {0, 0, 9, 9, 0}),
                      1 - arange(9) / 10});
  const auto get_groups = [](Inputs x) { return (select(x[0], 1, 4) > 11).to(DType::int64); };
  const auto get_boxes = [](Inputs x) {
    return concatenate({slice(x[0], 1, 0, 2), slice(x[0], 1, 0, 2) + slice(x[0], 1, 2, 4)}, 1);
  };
  const NmsOptions options{.iou = 0.3, .keep = 12};
  const Function rotated = [&](Inputs x) { return rotated_nms(x[0], x[1], options); };
  CHECK(rotated(examples.back()).indices() == std::vector<Index>{0, 2, 4, 6, 8});
  check_function("rotated_nms", rotated, examples);
  check_function("nms", [&](Inputs x) { return nms(get_boxes(x), x[1], {.iou = 0.3}); }, examples);
  check_function(
      "batched_nms",
      [&](Inputs x) { return batched_nms(get_boxes(x), x[1], get_groups(x), options); }, examples);
  check_function(
      "oks_nms",
      [&](Inputs x) {
        return oks_nms(reshape(get_boxes(x), {-1, 2, 2}), full_like(x[1], 400), x[1], get_groups(x),
                       {0.1, 0.2}, options);
      },
      examples);
}

TEST_CASE("a custom op exports if it is composed of other ops, and is otherwise rejected by name") {
  const Backward unused = [](const Tensor& dy) { return Gradients{dy}; };
  check_unary_function("composed", [&](const Tensor& x) {
    return record("softsign", x.detach() / (1 + abs(x.detach())), {x}, unused);
  });
  const auto cube = [](const Tensor& x) {
    return unary_op("cube", x, [](auto v) { return v * v * v; }, [](auto v) { return 3 * v * v; });
  };
  CHECK_ERROR(check_unary_function("", [&](const Tensor& x) { return relu(cube(x) + x); }),
              "the op cube, which has no ONNX symbolic");
  check_unary_function("restated",
                       [&](const Tensor& x) { return trace_as(cube(x), x * square(x)); });
  CHECK_ERROR(check_unary_function("", [](const Tensor& x) { return relu(x.view({2}, {1})); }),
              "the op view");
}

TEST_CASE("a size or a value of the example input never silently becomes a constant") {
  const auto check_rejected = [](const std::function<Tensor(const Tensor&)>& function,
                                 const char* expected) {
    CHECK_ERROR(check_unary_function("", function), expected);
  };
  check_rejected([](const Tensor& x) { return x * max(x).item(); }, "Mul whose constant operand");
  check_rejected([](const Tensor& x) { return x + Tensor::zeros({x.size(1)}); },
                 "Add whose constant operand");
  check_rejected([](const Tensor& x) { return reshape(x, {x.size(1), x.size(0)}); },
                 "more than one dynamic size");
  check_rejected([](const Tensor& x) { return x.size(0) > 4 ? exp(x) : abs(x); },
                 "depend on the input");
  check_rejected([](const Tensor& x) { return Tensor::of(x.shape(), x.values()); },
                 "constant operand");
}

}  // namespace

}  // namespace falconet
