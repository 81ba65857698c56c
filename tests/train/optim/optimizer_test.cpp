#include "falconet/train/optim/optimizer.h"

#include "falconet/core/autograd/autograd.h"
#include "falconet/layers/modules/layers.h"
#include "falconet/layers/ops.h"
#include "falconet/train/optim/ema.h"
#include "falconet/train/optim/learning_rate_schedule.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

std::vector<double> run_optimizer_steps(const OptimizerOptions& options,
                                        const std::vector<std::vector<double>>& gradients) {
  const Tensor w = Tensor::of({1, 2}, {1, -2}).with_grad();
  Optimizer optimizer({{"w", w}}, options);
  for (const auto& gradient : gradients) {
    backward(w * 1, Tensor::of({1, 2}, gradient));
    optimizer.step(0.1);
  }
  return w.values();
}

TEST_CASE("SGD and AdamW match hand-computed updates") {
  // v = (1.5, 1), w = (0.85, -2.1); then v = (1.35 + 0.425, 0.9 - 1.05).
  check_close(
      run_optimizer_steps({.kind = OptimizerKind::sgd, .weight_decay = 0.5}, {{1, 2}, {0, 0}}),
      {0.6725, -2.085});
  check_close(run_optimizer_steps({.kind = OptimizerKind::sgd, .weight_decay = 0, .clip_norm = 1},
                                  {{30, 40}}),
              {0.94, -2.08});
  // AdamW's first step is lr times the sign, after the decay.
  check_close(run_optimizer_steps({.weight_decay = 0.5}, {{3, -0.01}}), {0.85, -1.8});
  // Then m = 0.09 / 0.19 and v = 0.0099 / 0.0199.
  const double second = 0.1 * (0.09 / 0.19) / std::sqrt(0.0099 / 0.0199);
  check_close(run_optimizer_steps({.weight_decay = 0}, {{1, 0}, {0, 0}}), {0.9 - second, -2});
  CHECK_ERROR(run_optimizer_steps({}, {{1, NAN}}), "the gradient of w is not finite");
}

TEST_CASE("parameter groups have their own learning rate factor and weight decay") {
  // Each parameter is 2 and each gradient is 3. The learning rate is 0.1.
  const auto run_step = [](const OptimizerOptions& options) {
    std::vector<Parameter> parameters;
    for (const Shape& shape : {Shape{1, 1}, Shape{1}, Shape{1, 1}, Shape{1}, Shape{1, 1}}) {
      const Tensor value = Tensor::full(shape, 2).with_grad();
      sum(value * 3).backward();
      parameters.push_back({std::to_string(parameters.size()), value});
    }
    const std::vector<ParameterGroup> groups{
        {.parameters = {parameters[0], parameters[1]}},
        {.parameters = {parameters[2], parameters[3]},
         .learning_rate_factor = 0.5,
         .weight_decay = 0.25},
        {.parameters = {parameters[4]}, .learning_rate_factor = 2, .weight_decay = 0}};
    Optimizer(groups, options).step(0.1);
    std::vector<double> values(parameters.size());
    std::ranges::transform(parameters, values.begin(),
                           [](const Parameter& parameter) { return parameter.value.item(); });
    return values;
  };
  // SGD: w -= 0.1 factor (3 + 2 decay). The default decay skips the bias; a group's does not.
  check_close(run_step({.kind = OptimizerKind::sgd, .weight_decay = 0.5}),
              {1.6, 1.7, 1.825, 1.825, 1.4});
  // AdamW's first step: w -= 0.1 factor (1 + 2 decay).
  check_close(run_step({.weight_decay = 0.5}), {1.8, 1.9, 1.925, 1.925, 1.8});
  // The norm over all groups is sqrt(45), so clipping to a third of that makes each gradient 1.
  check_close(
      run_step({.kind = OptimizerKind::sgd, .weight_decay = 0.5, .clip_norm = std::sqrt(5.0)}),
      {1.8, 1.9, 1.925, 1.925, 1.8});
}

TEST_CASE("invalid parameter groups are rejected") {
  const Parameter weight{"w", Tensor::zeros({2}).with_grad()};
  const Parameter namesake{"w", Tensor::zeros({2}).with_grad()};
  CHECK_ERROR(Optimizer({{.parameters = {weight}}, {.parameters = {weight}}}, {}),
              "w is in parameter groups 0 and 1");
  CHECK_ERROR(Optimizer({{.parameters = {weight}, .learning_rate_factor = -1}}, {}),
              "learning_rate_factor -1");
  CHECK_ERROR(Optimizer({{.parameters = {weight}}, {.parameters = {namesake}}}, {}).state(),
              "two parameters are named w");
}

TEST_CASE("the learning rate has a linear warmup and then a cosine decay") {
  const LearningRateSchedule schedule{.lr = 2, .warmup_fraction = 0.2, .final_lr_factor = 0.1};
  check_close({schedule.get_learning_rate(0), schedule.get_learning_rate(0.1),
               schedule.get_learning_rate(0.2), schedule.get_learning_rate(0.6),
               schedule.get_learning_rate(1)},
              {0.2, 1.1, 2, 1.1, 0.2});
}

TEST_CASE("update_ema averages parameters and running statistics") {
  const Norm ema(NormKind::batch, 1, 1);
  const Norm source(NormKind::batch, 1, 5);
  source.running.mean.copy_from(Tensor::full({}, 8));
  update_ema(ema, source, 0.25);
  CHECK(ema.weight.item() == 2);
  CHECK(ema.running.mean.item() == 2);
}

}  // namespace
}  // namespace falconet
