#include "falconet/core/runtime/parallel.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <optional>

#include "falconet/core/base/error.h"
#include "falconet/core/runtime/cpu_quota.h"
#include "falconet/core/runtime/profile.h"

namespace falconet {
namespace {

class ThreadLimit {
 public:
  ThreadLimit() { set_count(0); }

  void set_count(int count) {
    control_.reset();
    if (count == 0 && cpu_quota_) count = std::min(*cpu_quota_, tbb::info::default_concurrency());
    if (count > 0) control_.emplace(tbb::global_control::max_allowed_parallelism, count);
  }

 private:
  std::optional<int> cpu_quota_ = read_cpu_quota();
  std::optional<tbb::global_control> control_;
};

/// The first call applies the default limit.
ThreadLimit& initialize_thread_limit() {
  static ThreadLimit limit;
  return limit;
}

}  // namespace

void parallel_for(Index count, const std::function<void(Index)>& body) {
  if (count == 1) return body(0);
  initialize_thread_limit();
  const Profile::ParallelScope parallel_scope;
  // Callers choose the task size, so TBB need not merge tasks.
  tbb::parallel_for(Index{0}, count, body, tbb::simple_partitioner());
}

void parallel_for_ranges(Index count, Index grain, const std::function<void(Index, Index)>& body) {
  parallel_for(ceil_div(count, grain),
               [&](Index range) { body(range * grain, std::min(count, (range + 1) * grain)); });
}

void set_thread_count(int count) {
  require(count >= 0, "set_thread_count: count is {}, expected at least 0", count);
  initialize_thread_limit().set_count(count);
}

int get_thread_count() {
  initialize_thread_limit();
  return static_cast<int>(
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

}  // namespace falconet
