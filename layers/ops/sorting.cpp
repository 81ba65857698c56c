#include "falconet/layers/ops/sorting.h"

#include "falconet/layers/ops/discrete.h"
#include "falconet/layers/ops/indexing.h"

namespace falconet {

Sorted topk(const Tensor& x, Index k, int axis, SortOrder order) {
  const Tensor indices = argtopk(x, k, axis, order);
  return {gather(x, axis, indices), indices};
}

Sorted sort(const Tensor& x, int axis, SortOrder order) { return topk(x, kUnlimited, axis, order); }

}  // namespace falconet
