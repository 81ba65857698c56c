#include "falconet/train/engine/hooks/broadcast_hook.h"

namespace falconet {

void BroadcastHook::before_training() {
  for (const auto& item : trainer_.state()) {
    const Tensor& tensor = item.second;
    dispatch_dtype(tensor.dtype(), [&]<class T>() {
      team_.broadcast(std::as_writable_bytes(std::span(tensor.data<T>(), tensor.count())));
    });
  }
}

void BroadcastHook::between_steps() {
  if (team_.world_size() == 1) return;
  loop_ = team_.broadcast_from_main(loop_);
  timer_.record_lap(Phase::all_reduce);  // The time spent waiting for the slowest rank.
}

void BroadcastHook::after_step(const StepRecord& /*record*/) {
  if (team_.world_size() == 1) return;
  Loader& loader = trainer_.loader();
  if (!team_.all_reduce_any(loader.skipped_images().size() > shared_skipped_count_)) return;
  std::vector<float> rank_counts(loader.image_count());
  for (const Index index : std::views::keys(loader.skipped_images())) rank_counts[index] = 1;
  team_.all_reduce_sum(rank_counts);
  std::vector<Index> image_indices;
  for (const auto [index, rank_count] : std::views::enumerate(rank_counts)) {
    if (rank_count > 0) image_indices.push_back(index);
  }
  loader.preload(image_indices);
  shared_skipped_count_ = loader.skipped_images().size();
}

}  // namespace falconet
