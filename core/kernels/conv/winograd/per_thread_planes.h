#pragma once

#include <atomic>
#include <optional>

#include "falconet/core/kernels/conv/winograd/tiles.h"

namespace falconet::kernels::winograd {

/// Planes that every task of a pass reads, computed redundantly by each thread. On cores that share
/// no cache, recomputing a small transform is faster than fetching it from another core.
class PerThreadPlanes {
 public:
  /// Returns this thread's copy, calling construct(std::optional<OwnedPlanes>&) on first use. The
  /// reference is valid until the calling task waits for another task.
  template <class Construct>
  const Planes& get(const Construct& construct) const {
    ThreadCache& cache = get_thread_cache();
    if (cache.pass_id != pass_id_) {
      cache.pass_id = 0;
      construct(cache.planes);
      cache.pass_id = pass_id_;
    }
    return cache.planes.value();
  }

 private:
  struct ThreadCache {
    // Constructs the thread's memory pool first, so that the pool outlives `planes`.
    Workspace pool_initializer{0};
    std::optional<OwnedPlanes> planes;
    Index pass_id = 0;
  };

  static ThreadCache& get_thread_cache() {
    thread_local ThreadCache cache;
    return cache;
  }

  static inline std::atomic<Index> pass_count = 0;
  Index pass_id_ = ++pass_count;
};

}  // namespace falconet::kernels::winograd
