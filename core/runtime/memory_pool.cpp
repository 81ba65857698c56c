#include "falconet/core/runtime/memory_pool.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace falconet {
namespace {

constexpr Index kCacheLine = 64;
constexpr Index kHugePageBytes = Index{2} << 20;
constexpr Index kMinGrowthBytes = Index{16} << 20;

/// The padding keeps equal-sized tensors from starting in the same cache set, and is a redzone for
/// AddressSanitizer.
Index get_block_size(Index bytes) { return round_up(bytes, kCacheLine) + 5 * kCacheLine; }

}  // namespace

MemoryPool::~MemoryPool() {
  for (const Region& region : regions_) {
    ASAN_UNPOISON_MEMORY_REGION(region.memory.data(), region.memory.size());
    munmap(region.memory.data(), region.memory.size());
  }
}

std::byte* MemoryPool::allocate(Index bytes) {
  const Index size = get_block_size(bytes);
  std::byte* start = nullptr;
  for (Region& region : regions_) {
    start = region.allocate(size);
    if (start != nullptr) break;
  }
  if (start == nullptr) start = add_region(size).allocate(size);
  usage_.in_use += size;
  ASAN_POISON_MEMORY_REGION(start, size);
  ASAN_UNPOISON_MEMORY_REGION(start, bytes);
  return start;
}

void MemoryPool::deallocate(std::byte* start, Index bytes) {
  const Index size = get_block_size(bytes);
  ASAN_POISON_MEMORY_REGION(start, size);
  usage_.in_use -= size;
  std::ranges::find_if(regions_, [&](const Region& region) {
    return start >= region.memory.data() && start < std::to_address(region.memory.end());
  })->deallocate(start, size);
}

MemoryPool::Region& MemoryPool::add_region(Index min_size) {
  const Index growth = std::min(std::max(usage_.reserved, kMinGrowthBytes), max_growth_bytes_);
  // Near the system's limit, only the requested size may be available.
  for (const Index requested_size : {std::max(min_size, growth), min_size}) {
    const Index size = round_up(requested_size, kHugePageBytes);
    void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED) continue;
    madvise(address, size, MADV_HUGEPAGE);
    usage_.reserved += size;
    auto* start = static_cast<std::byte*>(address);
    return regions_.emplace_back(Region{std::span(start, size), {{start, size}}});
  }
  throw std::bad_alloc();
}

std::byte* MemoryPool::Region::allocate(Index size) {
  const auto block =
      std::ranges::find_if(free_blocks, [&](const auto& item) { return item.second >= size; });
  if (block == free_blocks.end()) return nullptr;
  const auto [start, available] = *block;
  free_blocks.erase(block);
  if (available > size) free_blocks.emplace(start + size, available - size);
  return start;
}

void MemoryPool::Region::deallocate(std::byte* start, Index size) {
  const auto merge_with_next = [&](auto block) {
    const auto next = std::next(block);
    if (next == free_blocks.end() || block->first + block->second != next->first) return;
    block->second += next->second;
    free_blocks.erase(next);
  };
  const auto block = free_blocks.emplace(start, size).first;
  merge_with_next(block);
  if (block != free_blocks.begin()) merge_with_next(std::prev(block));
}

}  // namespace falconet
