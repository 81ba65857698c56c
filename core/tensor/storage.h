// Memory for tensors and kernels. Large buffers come from a pool that keeps its pages, because
// a training step frees and reallocates the same sizes, and a fresh page costs a fault.
#pragma once

#include <cstddef>

#include "falconet/core/base/index.h"

namespace falconet {

/// Uninitialized bytes, aligned to a cache line.
class Storage {
 public:
  explicit Storage(Index bytes);
  /// Borrows external memory, which must outlive the Storage.
  explicit Storage(std::byte* borrowed) : bytes_(kBorrowed), data_(borrowed) {}
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

 private:
  static constexpr Index kBorrowed = -1;

  Index bytes_;
  std::byte* data_;
};

struct PoolUsage {
  Index in_use = 0;    ///< Bytes held by live buffers.
  Index reserved = 0;  ///< Address space reserved from the system; only touched pages cost memory.
};

PoolUsage get_pool_usage();

}  // namespace falconet
