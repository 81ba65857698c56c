// int64 and bool tensors, and the ops that produce or consume them.
#include <algorithm>
#include <ranges>

#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;
using Indices = std::vector<Index>;

TEST_CASE("comparisons return bool, which arithmetic promotes") {
  const Tensor x = Tensor::of({4}, {-1, 0, 1, 2}, DType::float64);
  CHECK((x > 0).dtype() == DType::boolean);
  check_close((((x >= 0) & (x < 2)) | eq(x, -1)).values(), {1, 1, 1, 0});
  check_close((~(x <= 0)).values(), {0, 0, 1, 1});
  CHECK(sum(x > 0).indices() == Indices{2});
  CHECK(mean(x > 1).item() == 0.25);
  const Tensor product = (1 - (x < 1)) * x;
  CHECK(product.dtype() == DType::float64);
  check_close(product.values(), {0, 0, 1, 2});
  check_close((arange(3) > 0.5).values(), {0, 1, 1});
}

TEST_CASE("int64 arithmetic is exact, and division follows Python") {
  const Tensor x = Tensor::from_indices({-7, 7, (Index{1} << 60) + 1});
  CHECK((2 * x + 1).indices() == Indices{-13, 15, (Index{1} << 61) + 3});
  CHECK(floor_divide(x, 2).indices() == Indices{-4, 3, Index{1} << 59});
  CHECK(remainder(x, 2).indices() == Indices{1, 1, 1});
  CHECK(remainder(x, -2).indices() == Indices{-1, -1, -1});
  CHECK(clamp(x, -1, 8).indices() == Indices{-1, 7, 8});
  check_close((arange(3) / 2).values(), {0, 0.5, 1});
  check_close((arange(3) * 0.5).values(), {0, 0.5, 1});
  CHECK(Tensor::of({2}, {-1.7, 1.7}).to(DType::int64).indices() == Indices{-1, 1});
  CHECK_ERROR(floor_divide(x, 0), "contains 0");
  CHECK_ERROR(x.with_grad(), "expected a floating-point tensor, but got int64");
  CHECK_ERROR(softmax(x), "expected a floating-point tensor, but got int64");
}

TEST_CASE("topk, sort and argmax are stable, and handle NaN") {
  const Tensor x = Tensor::of({2, 4}, {1, NAN, 3, 1, 5, 0, 5, 2});
  CHECK(topk(x, 3).indices.indices() == Indices{2, 0, 3, 0, 2, 3});
  check_close(topk(x, 2).values.values(), {3, 1, 5, 5});
  CHECK(topk(x, 9).indices.shape() == Shape{2, 4});
  CHECK(sort(x).indices.indices() == Indices{0, 3, 2, 1, 1, 3, 0, 2});
  CHECK(argsort(x, 0).indices() == Indices{0, 1, 0, 0, 1, 0, 1, 1});
  CHECK(argmax(x, 1).indices() == Indices{1, 0});
  CHECK(argmax(x, 0, KeepAxis::yes).shape() == Shape{1, 4});
  CHECK_ERROR(argmax(Tensor::zeros({2, 0}), 1), "axis 1 of [2, 0] is empty");
}

TEST_CASE("topk agrees with std::stable_sort on random rows with ties") {
  Random random(0);
  for (int trial = 0; trial < 50; ++trial) {
    const Tensor x = floor(Tensor::uniform({random.below(40)}, -5, 5, random));
    const std::vector<double> values = x.values();
    Indices expected = arange(x.count()).indices();
    std::ranges::stable_sort(expected, std::greater(), [&](Index i) { return values[i]; });
    const Index k = random.below(45);
    expected.resize(std::min(k, x.count()));
    CHECK(topk(x, k).indices.indices() == expected);
    CHECK(topk(x.to(DType::int64), k).indices.indices() == expected);
  }
}

TEST_CASE("nonzero, gather and index_select match hand-computed values") {
  const Tensor x = Tensor::of({2, 3}, {0, 2, 3, 6, 0, 4});
  CHECK(flatnonzero(x).indices() == Indices{1, 2, 3, 5});
  CHECK(nonzero(x > 2).indices() == Indices{0, 2, 1, 0, 1, 2});
  CHECK(nonzero(x > 9).shape() == Shape{0, 2});
  const Tensor indices = Tensor::of({2, 2}, {1, 0, 1, 1}, DType::int64);
  check_close(gather(x, 1, indices).values(), {2, 0, 0, 0});
  check_close(gather(x, 0, indices).values(), {6, 2, 6, 0});
  CHECK(index_select(x, 1, indices).shape() == Shape{2, 2, 2});
  check_close(index_select(x, 1, indices).values(), {2, 0, 2, 2, 0, 6, 0, 0});
  CHECK_ERROR(gather(x, 0, indices + 1), "gather: index 2 is out of range for axis 0 of [2, 3]");
  CHECK_ERROR(index_select(x, 0, x), "expected int64 indices");
}

TEST_CASE("stack, pad, flip, select and min match hand-computed values") {
  const Tensor x = Tensor::of({2, 2}, {1, 2, 4, 3});
  check_close(stack({x, 10 * x}, -1).values(), {1, 10, 2, 20, 4, 40, 3, 30});
  check_close(pad(x, 1, 1, 2, -1).values(), {-1, 1, 2, -1, -1, -1, 4, 3, -1, -1});
  check_close(flip(x, 0).values(), {4, 3, 1, 2});
  check_close(select(x, 1, 1).values(), {2, 3});
  check_close(min(x, 1).values(), {1, 3});
  CHECK(min(x).item() == 1);
  CHECK_ERROR(stack({x, select(x, 0, 0)}, 0), "stack: shapes [2, 2] and [2] differ");
}

}  // namespace

}  // namespace falconet
