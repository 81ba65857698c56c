// Benchmarks of training steps and of data loading.
#include <falconet/falconet.h>

#include <ctime>

#include "channel.h"
#include "commands.h"
#include "falconet/core/runtime/precision.h"

namespace falconet::driver {
namespace {

/// The optimizer computes the full update, but the next step still has the same workload.
constexpr double kNegligibleLearningRate = 1e-9;

/// torchvision's resnet18.
class Classifier : public Module {
 public:
  Classifier(Index classes, Random& random)
      : backbone_({.name = "resnet18"}, Trunk::kLastLevel, random),
        fc_({{backbone_.stage_channels().back()}, classes}, random) {
    add_module("", backbone_);
    add_module("fc", fc_);
  }

  Tensor operator()(const Tensor& images) const {
    return fc_(global_avg_pool(backbone_(images).back()));
  }

 private:
  ResNet backbone_;
  Linear fc_;
};

Batch load_first_batch(const Plan& plan) {
  const Dataset data = plan.read_data().train;
  return Loader(data, plan.make_loader_options()).batch(0);
}

}  // namespace

/// native_bfloat16: prints "true" if the CPU has bfloat16 instructions, else "false".
void print_native_bfloat16(const Arguments& /*arguments*/) {
  fmt::print("{}", has_native_bfloat16());
}

/// classifier_step float32|bfloat16: receives ResNet-18's weights, and then "pixels" and "labels".
/// Sends the logits in "float32" and in the "benchmarked" precision, then benchmarks an SGD step.
void benchmark_classifier_step(const Arguments& arguments) {
  const NamedTensors weights = receive_tensors();
  Random random(0);
  Classifier network(weights.at("fc.bias").count(), random);
  network.load_state(weights);
  Optimizer optimizer(network.parameters(),
                      {.kind = OptimizerKind::sgd, .weight_decay = 1e-4, .clip_norm = 0});

  const NamedTensors batch = receive_tensors();
  const Tensor& pixels = batch.at("pixels");
  std::vector<Index> labels;
  for (const double label : batch.at("labels").values()) labels.push_back(std::lround(label));
  const Tensor float32_logits = network(pixels).detach();
  const PrecisionScope scope(arguments.at(0) == "bfloat16" ? Precision::bfloat16
                                                           : Precision::float32);
  send_tensors({{"float32", float32_logits}, {"benchmarked", network(pixels)}});
  run_interleaved([&] {
    mean(cross_entropy(network(pixels), labels)).backward();
    optimizer.step(kNegligibleLearningRate);
  });
}

/// model_step MODEL_FILE DATA: sends a training batch's "pixels", "clip_norm" and "use_muon"; then
/// the loss terms; the targets; and the gradients. Then benchmarks a step on that batch.
void benchmark_model_step(const Arguments& arguments) {
  const Path model_file = arguments.at(0);
  const SettingTexts settings = Detector::read_settings(read_safetensors(model_file), model_file);
  const Plan plan = Plan(settings).with({{"data.train", arguments.at(1)}});
  require(plan.optimizer.kind != OptimizerKind::sgd,
          "the PyTorch reference models do not support SGD");
  const Batch batch = load_first_batch(plan);
  const Detector detector = Detector::load(model_file);
  Model& model = detector.model();
  model.set_training(true);
  Optimizer optimizer(model.parameters(), plan.optimizer);
  const auto run_forward_backward = [&] {
    Sampling sampling(Random(0));
    Losses losses = model.loss(batch, sampling);
    losses.total().backward();
    return losses;
  };

  send_tensors(
      {{"pixels", batch.pixels},
       {"clip_norm", Tensor::full({}, plan.optimizer.clip_norm)},
       {"use_muon", Tensor::full({}, plan.optimizer.kind == OptimizerKind::muon ? 1 : 0)}});
  {
    const Losses losses = run_forward_backward();
    NamedTensors terms;
    for (const auto& [name, value] : losses.terms) terms[name] = value.detach();
    send_tensors(terms);
    send_tensors(losses.targets);
  }
  send_tensors(model.gradients());
  model.clear_gradients();

  run_interleaved([&] {
    run_forward_backward();
    optimizer.step(kNegligibleLearningRate);
  });
}

/// loading SETTINGS_AS_JSON: for each of two epochs on one thread, prints the CPU seconds of data
/// loading and of the forward and backward passes.
void print_loading_times(const Arguments& arguments) {
  set_thread_count(1);  // Idle threads spin, which would count as CPU time.
  const Plan plan(parse_settings(arguments.at(0), "the settings"));
  const Dataset data = read_all(plan.data, plan.read_options);
  const Detector detector(plan.model, data.categories);
  detector.model().set_training(true);
  Loader loader(data, plan.make_loader_options());
  const Index steps_per_epoch = ceil_div(std::ssize(data.images), plan.batch_size);
  for (const Index epoch : {0, 1}) {
    double loader_ticks = 0;
    double model_ticks = 0;
    for (Index step = epoch * steps_per_epoch; step < (epoch + 1) * steps_per_epoch; ++step) {
      const std::clock_t start = std::clock();
      const Batch batch = loader.batch(step);
      const std::clock_t loaded = std::clock();
      Sampling sampling{Random(step)};
      detector.model().loss(batch, sampling).total().backward();
      loader_ticks += loaded - start;
      model_ticks += std::clock() - loaded;
    }
    fmt::print("{} {}\n", loader_ticks / CLOCKS_PER_SEC, model_ticks / CLOCKS_PER_SEC);
  }
}

}  // namespace falconet::driver
