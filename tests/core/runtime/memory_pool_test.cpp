#include "falconet/core/runtime/memory_pool.h"

#include <new>

#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("a memory pool reserves address space in proportion to its use") {
  constexpr Index kMegabyte = Index{1} << 20;
  MemoryPool pool(1024 * kMegabyte);
  std::vector<std::byte*> blocks(43);
  for (std::byte*& block : blocks) block = pool.allocate(kMegabyte);
  CHECK(pool.usage().reserved == 64 * kMegabyte);

  for (std::byte* block : blocks) pool.deallocate(block, kMegabyte);
  CHECK(pool.usage().in_use == 0);
  CHECK(pool.allocate(15 * kMegabyte) == blocks.front());
  pool.allocate(31 * kMegabyte);
  CHECK(pool.usage().reserved == 64 * kMegabyte);
}

TEST_CASE("a memory pool throws std::bad_alloc if the system cannot provide the memory") {
  MemoryPool pool(1 << 20);
  CHECK_THROWS_AS(pool.allocate(Index{1} << 60), std::bad_alloc);
  CHECK(pool.usage().reserved == 0);
}

}  // namespace
}  // namespace falconet
