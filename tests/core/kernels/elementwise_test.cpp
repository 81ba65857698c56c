#include <numeric>

#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

/// Element `index`, in row-major order, by the definition of strides.
float get_element(const Tensor& x, Index index) {
  Index offset = 0;
  for (int axis = x.rank() - 1; axis >= 0; index /= x.size(axis--))
    offset += index % x.size(axis) * x.strides()[axis];
  return x.data<float>()[offset];
}

/// A random tensor of `shape`, with randomly permuted and padded strides.
Tensor make_randomly_strided(const Shape& shape, Random& random) {
  std::vector<Index> order(shape.rank());
  std::ranges::iota(order, 0);
  if (random.sample_bernoulli(0.7)) random.shuffle(order);
  Shape strides = shape;
  Index size = random.sample_bernoulli(0.2) ? 2 : 1;
  for (const Index axis : order) {
    strides[-1 - axis] = size;
    size *= shape[-1 - axis] + (random.sample_bernoulli(0.3) ? 1 : 0);
  }
  return Tensor::uniform({size}, -1, 1, random).view(shape, strides);
}

TEST_CASE("copies and elementwise ops are correct for arbitrary strides") {
  Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    Shape shape;
    Shape broadcast_shape;
    while (shape.rank() < 1 + trial % 4) {
      shape.push_back(1 +
                      random.below(shape.count() < 300 && random.sample_bernoulli(0.6) ? 150 : 4));
      broadcast_shape.push_back(random.sample_bernoulli(0.4) ? 1 : shape[-1]);
    }
    const Tensor a = make_randomly_strided(shape, random);
    const Tensor b = make_randomly_strided(broadcast_shape, random).broadcast_view(shape);
    const Tensor copy = make_randomly_strided(shape, random);
    const Tensor total = make_randomly_strided(shape, random);
    copy.copy_from(a);
    total.copy_from(b);
    total.add_from(a);
    const Tensor product = a * b;
    Index mismatch_count = 0;
    for (Index i = 0; i < shape.count(); ++i) {
      const float left = get_element(a, i);
      const float right = get_element(b, i);
      if (get_element(copy, i) != left || get_element(total, i) != left + right ||
          get_element(product, i) != left * right)
        ++mismatch_count;
    }
    CHECK_MESSAGE(mismatch_count == 0, "trial ", trial);
  }
}

}  // namespace
}  // namespace falconet
