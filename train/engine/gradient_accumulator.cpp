#include "falconet/train/engine/gradient_accumulator.h"

namespace falconet {

GradientAccumulator::GradientAccumulator(const Module& model, int batches_per_step, Team& team,
                                         PhaseTimer& timer)
    : model_(model), batches_per_step_(batches_per_step), team_(team), timer_(timer) {
  require_setting(batches_per_step % team.world_size() == 0,
                  "train.accumulate is {}, which is not a multiple of the world size, {}",
                  batches_per_step, team.world_size());
  if (team.world_size() > 1) reducer_.emplace(model.parameters(), team);
}

std::ranges::iota_view<Index, Index> GradientAccumulator::begin_step(Index step_index) {
  if (batches_per_step_ > 1) batch_norm_.emplace(model_);
  remaining_batch_count_ = batches_per_step_ / team_.world_size();
  const Index first = step_index * batches_per_step_ + team_.rank() * remaining_batch_count_;
  return std::views::iota(first, first + remaining_batch_count_);
}

GradientReadyCallback GradientAccumulator::get_gradient_callback() {
  if (!reducer_ || remaining_batch_count_ > 1) return {};
  return [this](const Node* leaf) { reducer_->on_gradient_ready(leaf); };
}

void GradientAccumulator::end_batch() {
  --remaining_batch_count_;
  if (batch_norm_) batch_norm_->accumulate_and_restore();
}

void GradientAccumulator::end_step(StepRecord& record) {
  if (reducer_) reducer_->finish();
  if (batch_norm_) batch_norm_->apply_mean_update(team_, batches_per_step_);
  if (!reducer_) return;
  all_reduce_losses(record);
  timer_.record_lap(Phase::all_reduce);
}

void GradientAccumulator::all_reduce_losses(StepRecord& record) const {
  // Each rank's losses are already divided by the batches per step, so their sum is the mean.
  std::vector values{static_cast<float>(record.positives), static_cast<float>(record.loss)};
  for (const auto& term : record.terms) values.push_back(static_cast<float>(term.second));
  team_.all_reduce_sum(values);
  record.positives = static_cast<Index>(values[0]);
  record.loss = values[1];
  for (auto [term, value] : std::views::zip(record.terms, std::span(values).subspan(2)))
    term.second = value;
}

GradientAccumulator::BatchNormStatsAccumulator::BatchNormStatsAccumulator(const Module& model) {
  for (const auto& [name, tensor] : model.tensors()) {
    if (!name.ends_with("running_mean") && !name.ends_with("running_var")) continue;
    for (float& value : std::span(tensor.data<float>(), tensor.count())) {
      statistics_.push_back(&value);
      initial_values_.push_back(value);
    }
  }
  update_sums_.resize(statistics_.size());
}

void GradientAccumulator::BatchNormStatsAccumulator::accumulate_and_restore() {
  for (size_t i = 0; i < statistics_.size(); ++i)
    update_sums_[i] += std::exchange(*statistics_[i], initial_values_[i]) - initial_values_[i];
}

void GradientAccumulator::BatchNormStatsAccumulator::apply_mean_update(Team& team,
                                                                       int batch_count) {
  team.all_reduce_sum(update_sums_);
  for (size_t i = 0; i < statistics_.size(); ++i)
    *statistics_[i] += update_sums_[i] / static_cast<float>(batch_count);
}

}  // namespace falconet
