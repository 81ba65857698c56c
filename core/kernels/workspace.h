#pragma once

#include "falconet/core/runtime/memory_pool.h"

namespace falconet::kernels {

/// Uninitialized temporary floats for a kernel; must be destroyed on the thread that constructed
/// it. Each thread has its own memory pool, so the cache lines are still in that core's cache from
/// the previous task.
class Workspace {
 public:
  explicit Workspace(Index count)
      : bytes_(count * Index{sizeof(float)}), start_(get_memory_pool().allocate(bytes_)) {}
  ~Workspace() { get_memory_pool().deallocate(start_, bytes_); }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  float* data() const { return reinterpret_cast<float*>(start_); }

 private:
  static MemoryPool& get_memory_pool() {
    thread_local MemoryPool pool(Index{128} << 20);
    return pool;
  }

  Index bytes_;
  std::byte* start_;
};

}  // namespace falconet::kernels
