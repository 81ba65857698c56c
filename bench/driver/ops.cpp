// Benchmarks of every op, on the operands that bench/sections/op_cases.py generates.
#include "falconet/layers/ops.h"

#include <iostream>

#include "channel.h"
#include "commands.h"
#include "falconet/layers/ops/op_table.h"
#include "tables.h"

namespace falconet::driver {
namespace {

/// The tensors of a case. Arguments that ops take as lists are converted here, outside the timing.
struct Operands {
  explicit Operands(NamedTensors received) : tensors(std::move(received)) {
    for (auto& [name, tensor] : tensors) {
      if (!name.starts_with("input/")) continue;
      inputs.push_back(tensor = tensor.with_grad());
      if (tensor.rank() == 4 && !name.ends_with("weight")) feature_maps.push_back(tensor);
    }
    for (const double value : get_values("options")) options.push_back(static_cast<int>(value));
    for (const double value : get_values("indices")) indices.push_back(std::lround(value));
    std::vector<Index> source_table;
    for (const double image : get_values("batch_indices")) {
      sources.push_back({0, std::lround(image)});
      source_table.insert(source_table.end(), {0, std::lround(image)});
    }
    source_tensor = reshape(Tensor::from_indices(source_table), {std::ssize(sources), 2});
    if (tensors.contains("index_tensor"))
      index_tensor = tensors.at("index_tensor").to(DType::int64);
    const std::vector<double> cell_table = get_values("cells");
    for (const auto [image, row, column] : view_rows<3>(cell_table))
      cells.push_back({0, std::lround(image), std::lround(row), std::lround(column)});
    const std::vector<double> roi_table = get_values("rois");
    for (const auto [image, x1, y1, x2, y2] : view_rows<5>(roi_table))
      rois.push_back({std::lround(image), {x1, y1, x2, y2}});
    targets = find_tensor("targets");
    running_statistics = {find_tensor("running_mean"), find_tensor("running_var")};
  }

  const Tensor& operator[](size_t i) const { return inputs.at(i); }
  ConvOptions get_conv_options() const {
    return {.stride = options.at(0), .padding = options.at(1), .groups = options.at(2)};
  }
  PoolOptions get_pool_options() const { return {options.at(0), options.at(1), options.at(2)}; }
  Size2d get_output_size() const { return {options.at(0), options.at(1)}; }
  Shape shape() const { return Shape(indices); }

  Tensor find_tensor(const std::string& name) const {
    return tensors.contains(name) ? tensors.at(name) : Tensor();
  }
  std::vector<double> get_values(const std::string& name) const {
    return tensors.contains(name) ? tensors.at(name).values() : std::vector<double>();
  }

  NamedTensors tensors;
  std::vector<Tensor> inputs, feature_maps;
  std::vector<int> options;
  std::vector<Index> indices;
  std::vector<LevelImage> sources;
  std::vector<LevelCell> cells;
  std::vector<Roi> rois;
  Tensor targets, index_tensor, source_tensor;
  RunningStatistics running_statistics;
};

using Args = const Operands&;

/// The constants must equal those in op_cases.py; the comparison of outputs fails otherwise.
const std::map<std::string, Tensor (*)(Args)> kOps{
    {"add", [](Args x) { return x[0] + x[1]; }},
    {"subtract", [](Args x) { return x[0] - x[1]; }},
    {"multiply", [](Args x) { return x[0] * x[1]; }},
    {"divide", [](Args x) { return x[0] / x[1]; }},
    {"maximum", [](Args x) { return maximum(x[0], x[1]); }},
    {"minimum", [](Args x) { return minimum(x[0], x[1]); }},
    {"where", [](Args x) { return where(x.targets, x[0], x[1]); }},
    {"affine", [](Args x) { return affine(x[0], -1.5, 2); }},
    {"square", [](Args x) { return square(x[0]); }},
    {"sqrt", [](Args x) { return sqrt(x[0]); }},
    {"pow", [](Args x) { return pow(x[0], 1.7); }},
    {"exp", [](Args x) { return exp(x[0]); }},
    {"log", [](Args x) { return log(x[0]); }},
    {"abs", [](Args x) { return abs(x[0]); }},
    {"clamp", [](Args x) { return clamp(x[0], -1, 0.5); }},
    {"cast", [](Args x) { return cast(x[0], DType::float64); }},
    {"clone", [](Args x) { return x[0].clone(); }},
    {"contiguous", [](Args x) { return transpose(x[0]).contiguous(); }},
    {"relu", [](Args x) { return relu(x[0]); }},
    {"leaky_relu", [](Args x) { return leaky_relu(x[0], 0.1); }},
    {"sigmoid", [](Args x) { return sigmoid(x[0]); }},
    {"tanh", [](Args x) { return tanh(x[0]); }},
    {"silu", [](Args x) { return silu(x[0]); }},
    {"gelu", [](Args x) { return gelu(x[0]); }},
    {"softplus", [](Args x) { return softplus(x[0]); }},
    {"dropout",
     [](Args x) {
       static Random random(0);
       return dropout(x[0], 0.3, random);
     }},

    {"sum", [](Args x) { return sum(x[0], x.options[0]); }},
    {"mean", [](Args x) { return mean(x[0], x.options[0]); }},
    {"max", [](Args x) { return max(x[0], x.options[0]); }},
    {"min", [](Args x) { return min(x[0], x.options[0]); }},
    {"topk", [](Args x) { return topk(x[0], x.options[1], x.options[0]).values; }},
    {"sort", [](Args x) { return sort(x[0], x.options[0]).values; }},
    {"softmax", [](Args x) { return softmax(x[0], x.options[0]); }},
    {"log_softmax", [](Args x) { return log_softmax(x[0], x.options[0]); }},
    {"slice", [](Args x) { return slice(x[0], x.options[0], x.options[1], x.options[2]); }},
    {"index_select", [](Args x) { return index_select(x[0], x.options[0], x.indices); }},
    {"concatenate", [](Args x) { return concatenate(x.inputs, x.options[0]); }},
    {"stack", [](Args x) { return stack(x.inputs, x.options[0]); }},
    {"gather", [](Args x) { return gather(x[0], x.options[0], x.index_tensor); }},
    {"select", [](Args x) { return select(x[0], x.options[0], 1); }},
    {"flip", [](Args x) { return flip(x[0], x.options[0]); }},
    {"pad", [](Args x) { return pad(x[0], x.options[0], 1, 2); }},
    {"unsqueeze", [](Args x) { return unsqueeze(x[0], 1); }},
    {"squeeze", [](Args x) { return squeeze(x[0], 1); }},
    {"reshape_as", [](Args x) { return reshape_as(x[0], x.targets); }},
    {"reshape", [](Args x) { return reshape(transpose(x[0]), {-1, x[0].size(1)}); }},
    {"permute", [](Args x) { return permute(x[0], {2, 0, 1}); }},
    {"transpose", [](Args x) { return transpose(x[0]); }},
    {"select_per_row", [](Args x) { return select_per_row(x[0], x.indices); }},
    {"broadcast_to", [](Args x) { return broadcast_to(x[0], x.shape()); }},
    {"matmul", [](Args x) { return matmul(x[0], x[1]); }},
    {"scaled_dot_product_attention",
     [](Args x) { return scaled_dot_product_attention(x[0], x[1], x[2]); }},

    {"linear", [](Args x) { return linear(x[0], x[1], x[2]); }},
    {"conv2d", [](Args x) { return conv2d(x[0], x[1], x[2], x.get_conv_options()); }},
    {"conv_transpose2d",
     [](Args x) { return conv_transpose2d(x[0], x[1], x[2], x.get_conv_options()); }},
    {"deform_conv2d", [](Args x) { return deform_conv2d(x[0], x[1], x[2], x[3], {.padding = 1}); }},
    {"sample_points", [](Args x) { return sample_points(x.feature_maps, x.sources, x[1]); }},
    {"deform_conv_at",
     [](Args x) { return deform_conv_at(x.feature_maps, x.source_tensor, x[1], x[2], x[3]); }},

    {"batch_norm", [](Args x) { return batch_norm(x[0], x[1], x[2], x.running_statistics); }},
    {"frozen_norm", [](Args x) { return frozen_norm(x[0], x[1], x[2], x.running_statistics); }},
    {"layer_norm", [](Args x) { return layer_norm(x[0], x[1], x[2]); }},
    {"group_norm", [](Args x) { return group_norm(x[0], x[1], x[2], x.options[0]); }},

    {"max_pool2d", [](Args x) { return max_pool2d(x[0], x.get_pool_options()); }},
    {"avg_pool2d", [](Args x) { return avg_pool2d(x[0], x.get_pool_options()); }},
    {"global_avg_pool", [](Args x) { return global_avg_pool(x[0]); }},
    {"upsample_nearest", [](Args x) { return upsample_nearest(x[0], x.get_output_size()); }},
    {"upsample_bilinear", [](Args x) { return upsample_bilinear(x[0], x.get_output_size()); }},
    {"gather_patches", [](Args x) { return gather_patches(x.feature_maps, x.cells, 3); }},
    {"roi_align", [](Args x) { return roi_align(x[0], 8, x.rois, {7, RoiMethod::half_pixel, 2}); }},
    {"roi_pool", [](Args x) { return roi_pool(x[0], 8, x.rois, x.options[0]); }},
    {"pyramid_roi_align",
     [](Args x) {
       return pyramid_roi_align({x.feature_maps}, x.rois, {7, RoiMethod::unaligned, 2},
                                {.rounding = LevelMapper::Rounding::down});
     }},

    {"cross_entropy", [](Args x) { return cross_entropy(x[0], x.indices); }},
    {"binary_cross_entropy", [](Args x) { return binary_cross_entropy(x[0], x.targets); }},
    {"focal_loss", [](Args x) { return focal_loss(x[0], x.targets); }},
    {"focal_confidence_loss", [](Args x) { return focal_confidence_loss(x[0], x.targets); }},
    {"mse_loss", [](Args x) { return mse_loss(x[0], x.targets); }},
    {"l1_loss", [](Args x) { return l1_loss(x[0], x.targets); }},
    {"smooth_l1_loss", [](Args x) { return smooth_l1_loss(x[0], x.targets, 0.7); }},
    {"giou_loss", [](Args x) { return giou_loss(x[0], x.targets); }},
};

}  // namespace

/// op_names: prints the names in make_op_table(), one per line.
void print_op_names(const Arguments& /*arguments*/) {
  for (const auto& entry : make_op_table()) fmt::print("{}\n", entry.first);
}

/// ops: for each case, receives the op's name and its operands, sends the "output" and the gradient
/// of each "input/...", then benchmarks forward plus backward.
void benchmark_ops(const Arguments& /*arguments*/) {
  for (std::string name; std::getline(std::cin, name);) {
    require(kOps.contains(name), "op {} has no entry in bench/driver/ops.cpp", name);
    const auto op = kOps.at(name);
    const Operands operands(receive_tensors());

    NamedTensors results{{"output", op(operands)}};
    const Tensor& output = results["output"];
    const Tensor grad_output =
        reshape(operands.tensors.at("grad_output"), output.shape()).to(output.dtype());
    backward(output, grad_output);
    for (const auto& [key, tensor] : operands.tensors) {
      if (!tensor.requires_grad()) continue;
      results[key] = tensor.grad().defined() ? tensor.grad() : Tensor::zeros(tensor.shape());
    }
    send_tensors(std::exchange(results, {}));

    run_interleaved([&] {
      for (const Tensor& input : operands.inputs) input.clear_grad();
      backward(op(operands), grad_output);
    });
  }
}

}  // namespace falconet::driver
