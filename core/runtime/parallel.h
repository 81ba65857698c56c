// Parallel loops. Work is partitioned by its size alone, never by the thread count, so a sum of
// per-range results is bit-identical on any number of threads.
#pragma once

#include <functional>

#include "falconet/core/base/index.h"

namespace falconet {

/// Calls body(i) for each i in [0, count), in any order.
void parallel_for(Index count, const std::function<void(Index)>& body);

/// Calls body(begin, end) on [0, grain), [grain, 2 grain), ... up to count, in any order.
void parallel_for_ranges(Index count, Index grain, const std::function<void(Index, Index)>& body);

/// The grain size of a memory-bound loop: enough elements to amortize a task's scheduling cost.
constexpr Index kElementsPerTask = 1 << 15;

/// The number of rows of `width` elements that make up kElementsPerTask.
constexpr Index get_rows_per_task(Index width) {
  return ceil_div(kElementsPerTask, width > 0 ? width : 1);
}

/// Limits the process to `count` threads; 0 means one per core, up to the cgroup's CPU quota.
void set_thread_count(int count);
int get_thread_count();

}  // namespace falconet
