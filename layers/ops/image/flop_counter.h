#pragma once

#include <map>

#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// Counts the forward FLOPs of this thread's convolutions and linear layers during its lifetime.
class FlopCounter {
 public:
  FlopCounter() { current = this; }
  ~FlopCounter() { current = nullptr; }
  FlopCounter(const FlopCounter&) = delete;
  FlopCounter& operator=(const FlopCounter&) = delete;

  /// Adds `use_count` multiply-adds for each element of `weight`.
  static void count(const Tensor& weight, Index use_count) {
    if (current != nullptr)
      current->flops_[get_address(weight)] += 2.0 * weight.count() * use_count;
  }

  double get_flops(const Tensor& weight) const {
    const auto entry = flops_.find(get_address(weight));
    return entry != flops_.end() ? entry->second : 0;
  }

 private:
  static const void* get_address(const Tensor& weight) {
    return dispatch_dtype(weight.dtype(),
                          [&]<class T>() -> const void* { return weight.data<T>(); });
  }

  static inline thread_local FlopCounter* current = nullptr;
  std::map<const void*, double> flops_;
};

}  // namespace falconet
