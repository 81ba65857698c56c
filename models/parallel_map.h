#pragma once

#include <type_traits>
#include <vector>

#include "falconet/core/runtime/parallel.h"

namespace falconet {

/// {function(0), function(1), ...}, with one index for each of `items`, computed in parallel.
template <class Items, class Function>
auto parallel_map(const Items& items, const Function& function) {
  std::vector<std::invoke_result_t<Function, Index>> results(items.size());
  parallel_for(std::ssize(items), [&](Index i) { results[i] = function(i); });
  return results;
}

}  // namespace falconet
