#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "falconet/core/tensor/storage.h"

namespace falconet {

/// A first-fit allocator over a few regions, which coalesces adjacent free blocks. Unlike per-size
/// free lists, it reuses memory when image sizes and RoI counts vary between steps. Pages are
/// released only on destruction. Not thread-safe.
class MemoryPool {
 public:
  /// Each new region doubles the reserved address space, but adds at most `max_growth_bytes` unless
  /// one allocation needs more.
  explicit MemoryPool(Index max_growth_bytes) : max_growth_bytes_(max_growth_bytes) {}
  ~MemoryPool();
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;

  /// Returns memory aligned to a cache line. Throws std::bad_alloc if the system has none.
  std::byte* allocate(Index bytes);
  void deallocate(std::byte* start, Index bytes);

  PoolUsage usage() const { return usage_; }

 private:
  struct Region {
    std::span<std::byte> memory;
    std::map<std::byte*, Index> free_blocks;  ///< The size of each block, by its address.

    /// Returns null if no free block has `size` bytes.
    std::byte* allocate(Index size);
    void deallocate(std::byte* start, Index size);
  };

  Region& add_region(Index min_size);

  Index max_growth_bytes_;
  /// Searched oldest first, so pages that were never touched are used last.
  std::vector<Region> regions_;
  PoolUsage usage_;
};

}  // namespace falconet
