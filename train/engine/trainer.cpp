// The path of one image, from its file to a weight update:
//
//   Trainer::run_step   this file
//   Loader::batch       data/loader/loader.cpp, which decodes it and applies data/transforms/
//   Model::loss         for example models/yolo/yolo.cpp
//   Optimizer::step     train/optim/optimizer.cpp
#include "falconet/train/engine/trainer.h"

#include <ranges>
#include <unordered_set>

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/base/text.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/train/optim/ema.h"

namespace falconet {

StepRecord Trainer::run_step(Index step_index, double progress) {
  constexpr std::uint64_t kSamplingStream = 3;  // The loader forks the same seed with 1, 2, 4.
  const ProfileScope profile_scope(Profile::kStepScope);
  StepRecord record = begin_step(step_index, progress);
  const Model& model = detector_.model();
  const double batch_weight = 1.0 / plan_.batches_per_step;

  // There is one batch per step, unless train.accumulate is set.
  for (const Index batch_index : accumulator_.begin_step(step_index)) {
    // 1. Load and augment a batch.
    const Batch batch = load_batch(batch_index, progress);

    // 2. Compute the loss.
    state_consistent_ = false;  // The forward pass updates batch norm's running statistics.
    const PrecisionScope precision(plan_.get_precision());
    Sampling sampling(Random(plan_.seed).fork(kSamplingStream).fork(batch_index));
    const Losses losses = model.loss(batch, sampling);
    const Tensor loss = losses.total();
    record_losses(losses, loss, batch_index, record);

    // 3. Backpropagate, which adds to the gradient of each parameter.
    backward(loss, Tensor::full(loss.shape(), batch_weight), accumulator_.get_gradient_callback());
    timer_.record_lap(Phase::backward);
    accumulator_.end_batch();
  }
  accumulator_.end_step(record);

  // 4. Update the weights and their EMA.
  try {
    optimizer_.step(record.lr);
  } catch (const Error& error) {
    const Index count = plan_.batches_per_step;
    fail("step {}, on {}: the run diverged: {}", record.step,
         format_file_names(step_index * count, count), error.what());
  }
  // The EMA window grows with the step count, so it suits any run length and forgets early steps.
  const double ema_window = 1 + plan_.ema_fraction * static_cast<double>(step_index);
  if (ema_) update_ema(ema_->model(), model, 1 / ema_window);
  state_consistent_ = true;

  end_step(record);
  return record;
}

void Trainer::run_training_loop(LoopState& loop, std::span<Hook* const> hooks) {
  for (Hook* hook : hooks) hook->before_training();
  try {
    while (true) {
      for (Hook* hook : hooks) hook->between_steps();
      if (loop.status != RunStatus::training) return;
      const StepRecord record = run_step(loop.step_count, loop.progress);
      ++loop.step_count;
      for (Hook* hook : hooks) hook->after_step(record);
    }
  } catch (...) {
    for (Hook* hook : hooks) hook->on_error();
    throw;
  }
}

Batch Trainer::load_batch(Index batch_index, double progress) {
  const ProfileScope profile_scope("preparing batches");
  Batch batch = loader_.batch(batch_index, progress);
  timer_.record_lap(Phase::load);
  return batch;
}

StepRecord Trainer::begin_step(Index step_index, double progress) {
  step_start_ = Clock::now();
  Model& model = detector_.model();
  model.set_training(true);
  for (Module* trunk : model.trunks())
    trunk->set_temporarily_frozen(progress < plan_.frozen_backbone_fraction);
  if (progress > 1 - plan_.frozen_batch_norm_fraction) model.fix_statistics();
  return {.step = step_index + 1,
          .epoch = plan_.convert_steps_to_epochs(step_index + 1, dataset_.images.size()),
          .lr = plan_.schedule.get_learning_rate(progress),
          .images = plan_.get_images_per_step()};
}

void Trainer::end_step(StepRecord& record) {
  detector_.model().set_training(false);
  timer_.record_lap(Phase::update);
  record.step_seconds = seconds_since(step_start_);
}

void Trainer::record_losses(const Losses& losses, const Tensor& total, Index batch_index,
                            StepRecord& record) {
  const double batch_weight = 1.0 / plan_.batches_per_step;
  record.terms.resize(losses.terms.size());
  for (auto [term, recorded] : std::views::zip(losses.terms, record.terms)) {
    const double value = term.value.item();
    if (!std::isfinite(value)) {
      fail("step {}: the {} loss is {} on {}, so the run diverged; try a lower --lr", record.step,
           term.name, value, format_file_names(batch_index, 1));
    }
    recorded = {term.name, recorded.second + batch_weight * value};
  }
  record.loss += batch_weight * total.item();
  record.positives += losses.positives;
  timer_.record_lap(Phase::forward);
}

std::string Trainer::format_file_names(Index first_batch_index, Index batch_count) const {
  std::vector<std::string> file_names;
  for (Index i = 0; i < batch_count; ++i) {
    for (const Index image_index : loader_.get_image_indices(first_batch_index + i))
      file_names.push_back(dataset_.images[image_index].file_name);
  }
  return join_strings(file_names);
}

namespace {

/// Makes one group of each contiguous range of backbone or head parameters. This keeps the model's
/// parameter order, in which the optimizer sums the gradient norm.
std::vector<ParameterGroup> make_parameter_groups(Model& model, double backbone_factor) {
  std::unordered_set<const Node*> backbone_nodes;
  for (const Module* trunk : model.trunks()) {
    for (const Parameter& parameter : trunk->parameters())
      backbone_nodes.insert(parameter.value.node().get());
  }
  std::vector<ParameterGroup> groups;
  for (const Parameter& parameter : model.parameters()) {
    const double factor =
        backbone_nodes.contains(parameter.value.node().get()) ? backbone_factor : 1;
    if (groups.empty() || groups.back().learning_rate_factor != factor)
      groups.push_back({.learning_rate_factor = factor});
    groups.back().parameters.push_back(parameter);
  }
  return groups;
}

}  // namespace

Trainer::Trainer(const Plan& plan, Detector detector, const Dataset& dataset, Team& team,
                 PhaseTimer& timer)
    : plan_(plan),
      dataset_(dataset),
      timer_(timer),
      detector_(std::move(detector)),
      optimizer_(make_parameter_groups(detector_.model(), plan.backbone_learning_rate_factor),
                 plan.optimizer),
      loader_(dataset, plan.make_loader_options()),
      accumulator_(detector_.model(), plan.batches_per_step, team, timer) {
  if (plan.ema_fraction > 0) {
    ema_.emplace(plan.model, dataset.categories);
    update_ema(ema_->model(), detector_.model(), 1);
  }
}

NamedTensors Trainer::state() const {
  NamedTensors tensors = optimizer_.state();
  for (const auto& [name, value] : detector_.model().tensors())
    tensors["weight/" + name] = value.detach();
  if (!ema_) return tensors;
  for (const auto& [name, value] : ema_->model().tensors())
    tensors["average/" + name] = value.detach();
  return tensors;
}

void Trainer::load_state(const NamedTensors& saved) const {
  constexpr std::string_view kMismatch = "checkpoint does not match config.json";
  const NamedTensors tensors = state();
  for (const auto& [name, tensor] : tensors) {
    require(saved.contains(name), "{}: tensor {} is missing", kMismatch, name);
    const Tensor& source = saved.at(name);
    require(source.shape() == tensor.shape(), "{}: tensor {} has shape {}, expected {}", kMismatch,
            name, source.shape(), tensor.shape());
    tensor.copy_from(source);
  }
  require(saved.size() == tensors.size(), "{}: it has {} tensors, expected {}", kMismatch,
          saved.size(), tensors.size());
}

}  // namespace falconet
