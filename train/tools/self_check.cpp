#include "falconet/train/tools/self_check.h"

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/simd/instruction_set.h"
#include "falconet/data/loader/loader.h"
#include "falconet/layers/ops/op_table.h"
#include "falconet/models/registry.h"
#include "falconet/train/engine/setup.h"
#include "falconet/train/inference/detector.h"
#include "falconet/train/tools/demo.h"

namespace falconet {
namespace {

/// float32 has 7 digits; sums of thousands of terms, and Winograd's transforms, lose about two.
constexpr double kFastTolerance = 5e-5;
/// Inputs with more elements than this are checked along random directions instead of one by one.
constexpr Index kMaxElementwiseCount = 800;
constexpr int kDirectionCount = 4;

void merge_result(CheckReport& report, const GradcheckResult& result) {
  report.worst_error = std::max(report.worst_error, result.worst_error);
  if (report.failure.empty()) report.failure = result.failure;
}

std::vector<Tensor> make_leaves(const OpCase& op, DType dtype) {
  std::vector<Tensor> leaves;
  leaves.reserve(op.inputs.size());
  for (const Tensor& input : op.inputs) leaves.push_back(input.to(dtype).clone().with_grad());
  return leaves;
}

GradcheckResult check_backward(const OpCase& op) {
  Index element_count = 0;
  for (const Tensor& input : op.inputs) element_count += input.count();
  if (element_count <= kMaxElementwiseCount) return gradcheck(op.function, op.inputs);
  const std::vector<Tensor> leaves = make_leaves(op, DType::float64);
  return gradcheck_directions([&] { return op.function(leaves); }, leaves, kDirectionCount);
}

/// The op's output, followed by the gradient of each input.
std::vector<std::vector<double>> run_forward_and_backward(const OpCase& op, DType dtype) {
  const std::vector<Tensor> leaves = make_leaves(op, dtype);
  const Tensor result = op.function(leaves);
  Random random(0);
  backward(result, Tensor::normal(result.shape(), 1, random));
  std::vector<std::vector<double>> values{result.values()};
  for (const Tensor& leaf : leaves) {
    values.push_back(leaf.grad().defined() ? leaf.grad().values()
                                           : std::vector<double>(leaf.count()));
  }
  return values;
}

double compute_relative_error(const std::vector<double>& values,
                              const std::vector<double>& reference) {
  double error = 0;
  double scale = 1e-3;  // For results that are 0 apart from rounding errors.
  for (size_t i = 0; i < values.size(); ++i) {
    error =
        std::max(error, std::isfinite(values[i]) ? std::abs(values[i] - reference[i]) : INFINITY);
    scale = std::max(scale, std::abs(reference[i]));
  }
  return error / scale;
}

void check_fast_paths(const OpCase& op, CheckReport& report) {
  const auto reference = run_forward_and_backward(op, DType::float64);
  const std::string original_set = get_instruction_set();
  for (const std::string& set : get_instruction_sets()) {
    use_instruction_set(set);
    const auto fast = run_forward_and_backward(op, DType::float32);
    for (size_t i = 0; i < fast.size(); ++i) {
      const double error = compute_relative_error(fast[i], reference[i]);
      report.fast_error = std::max(report.fast_error.value_or(0), error);
      if (error <= kFastTolerance || !report.failure.empty()) continue;
      report.failure = fmt::format(
          "on {} with input {}, {} has a relative error of {:.2g}", set, op.inputs[0].shape(),
          i == 0 ? "the output" : fmt::format("gradient {}", i - 1), error);
    }
  }
  use_instruction_set(original_set);
}

GradcheckResult check_model(const Family& family, const std::string& preset) {
  SettingTexts settings = family.miniature;
  settings.emplace("backbone.frozen_stages", "0");
  settings.insert({{"model", family.name}, {"preset", preset}});
  const Plan plan(settings);
  const Dataset data = generate_data(plan.blueprint.labels, 2, 96, 1);
  const Detector detector(plan.model, data.categories);
  LoaderOptions loader_options = plan.make_loader_options();
  loader_options.augmentation = {};
  loader_options.batch_size = 2;
  const Batch batch = Loader(data, loader_options).batch(0);
  Model& model = detector.model();
  model.fit_to(compute_dataset_statistics({data, data}));
  model.convert_to(DType::float64);
  model.set_training(true);
  // Heads start near 0 and biases at 0, which would hide some gradients and put ReLUs on their
  // kinks.
  Random random(0);
  std::vector<Tensor> leaves;
  GradcheckOptions options;
  for (const Parameter& parameter : model.parameters()) {
    parameter.value.add_from(Tensor::normal(parameter.value.shape(), 0.05, random, DType::float64));
    leaves.push_back(parameter.value);
    options.names.push_back(parameter.name);
  }
  Sampling sampling(random);
  const auto compute_loss = [&] {
    sampling.rewind();
    return model.loss(batch, sampling).total();
  };
  return gradcheck_directions(compute_loss, leaves, kDirectionCount, options);
}

}  // namespace

void run_self_checks(std::string_view filter,
                     const std::function<void(const CheckReport&)>& report) {
  const auto matches_filter = [&](std::string_view name) { return name.contains(filter); };
  for (const auto& [name, cases] : make_op_table()) {
    if (!matches_filter(name)) continue;
    CheckReport row{name};
    for (const OpCase& op : cases) {
      merge_result(row, check_backward(op));
      check_fast_paths(op, row);
    }
    report(row);
  }
  for (const Family& family : get_families()) {
    for (const std::string& preset : family.presets) {
      CheckReport row{family.name + "/" + preset};
      if (!matches_filter(row.name)) continue;
      merge_result(row, check_model(family, preset));
      if (!row.failure.empty())
        row.failure +=
            "; if its ops all pass, look for a choice or a constant made outside Sampling::once";
      report(row);
    }
  }
}

}  // namespace falconet
