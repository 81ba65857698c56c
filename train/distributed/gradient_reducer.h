#pragma once

#include <future>
#include <unordered_map>

#include "falconet/layers/modules/module.h"
#include "falconet/train/distributed/team.h"

namespace falconet {

/// All-reduces gradients over a process group, like PyTorch's DistributedDataParallel. Parameters
/// are bucketed in reverse order and each bucket is reduced as soon as it is ready, so
/// communication overlaps the backward pass of earlier layers.
class GradientReducer {
 public:
  static constexpr Index kDefaultBucketSize = Index{1} << 20;  ///< In elements.

  GradientReducer(const std::vector<Parameter>& parameters, Team& team,
                  Index bucket_size = kDefaultBucketSize);

  /// Marks the gradient of the parameter `leaf` as final for this step.
  void on_gradient_ready(const Node* leaf);

  /// Reduces the remaining buckets and waits. Afterwards, each parameter that had a gradient on any
  /// rank has the sum over all ranks.
  void finish();

 private:
  struct Bucket {
    std::vector<Tensor> parameters;
    /// The concatenated gradients, then one flag per parameter: 1 if it has a gradient.
    Tensor values;
    size_t ready_count = 0;

    std::span<float> flags() const;
    std::span<float> pack() const;
    void unpack() const;
  };

  void reduce_next_bucket();

  Team& team_;
  std::vector<Bucket> buckets_;
  std::unordered_map<const Node*, size_t> bucket_index_by_node_;
  size_t launched_count_ = 0;
  std::future<void> last_reduction_;
};

}  // namespace falconet
