#include "falconet/core/tensor/storage.h"

#include <mutex>
#include <new>

#include "falconet/core/runtime/memory_pool.h"

namespace falconet {
namespace {

constexpr std::align_val_t kAlignment{64};  // A cache line.
constexpr Index kMinPooledBytes = Index{32} << 10;

struct SharedPool {
  std::mutex mutex;
  MemoryPool pool{Index{1} << 30};
};

/// Never destroyed: static tensors may outlive any other static.
SharedPool& get_shared_pool() {
  static SharedPool& instance = *new SharedPool;
  return instance;
}

std::byte* allocate(Index bytes) {
  if (bytes < kMinPooledBytes) return static_cast<std::byte*>(operator new(bytes, kAlignment));
  const std::scoped_lock lock(get_shared_pool().mutex);
  return get_shared_pool().pool.allocate(bytes);
}

}  // namespace

Storage::Storage(Index bytes) : bytes_(bytes), data_(allocate(bytes)) {}

Storage::~Storage() {
  if (bytes_ == kBorrowed) return;
  if (bytes_ < kMinPooledBytes) {
    operator delete(data_, kAlignment);
    return;
  }
  const std::scoped_lock lock(get_shared_pool().mutex);
  get_shared_pool().pool.deallocate(data_, bytes_);
}

PoolUsage get_pool_usage() {
  const std::scoped_lock lock(get_shared_pool().mutex);
  return get_shared_pool().pool.usage();
}

}  // namespace falconet
