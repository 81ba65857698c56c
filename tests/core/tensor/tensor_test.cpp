#include "falconet/core/tensor/tensor.h"

#include <sstream>

#include "tests/support/common.h"

namespace falconet {

TEST_CASE("a view shares values, and contiguous() orders them") {
  const Tensor matrix = Tensor::of({2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor transposed = matrix.view({3, 2}, {1, 3});
  CHECK_FALSE(transposed.is_contiguous());
  CHECK(transposed.values() == std::vector<double>{1, 4, 2, 5, 3, 6});
  const Tensor copy = transposed.contiguous();
  matrix.data<float>()[1] = 9;
  CHECK(transposed.values()[2] == 9);
  CHECK(copy.values()[2] == 2);
}

TEST_CASE("copy_from converts and broadcasts") {
  const Tensor target = Tensor::zeros({2, 3}, DType::float64);
  target.copy_from(Tensor::of({2, 1}, {1, 2}));
  CHECK(target.values() == std::vector<double>{1, 1, 1, 2, 2, 2});
  CHECK_ERROR(target.copy_from(Tensor::zeros({2})), "[2] does not broadcast to [2, 3]");
}

TEST_CASE("a tensor prints with fmt and with streams") {
  const Tensor x = Tensor::of({2, 2}, {1, 2.5, -3, 1e-7});
  CHECK(fmt::format("{}", x) ==
        "tensor([[1, 2.5],\n        [-3, 1e-07]], shape=[2, 2], dtype=float32)");
  CHECK(fmt::format("{:.2f}", Tensor::full({}, 0.5).with_grad()) ==
        "tensor(0.50, shape=[], dtype=float32, requires_grad=true)");
  CHECK(fmt::format("{}", Tensor::zeros({1001}, DType::int64)) ==
        "tensor([0, 0, 0, ..., 0, 0, 0], shape=[1001], dtype=int64)");
  CHECK(fmt::format("{}", Tensor::zeros({0, 4})) == "tensor([], shape=[0, 4], dtype=float32)");
  std::ostringstream stream;
  stream << Tensor::of({2}, {0, 1}, DType::boolean) << " " << Tensor();
  CHECK(stream.str() == "tensor([false, true], shape=[2], dtype=bool) tensor(undefined)");
}

TEST_CASE("invalid shapes and dtypes are rejected") {
  CHECK_ERROR(Tensor::empty({2, -1}), "cannot have shape [2, -1]");
  CHECK_ERROR(Tensor::empty({1 << 30, 1 << 30, 1 << 30}), "cannot have shape");
  CHECK_ERROR(Tensor::of({2, 2}, {1, 2, 3}), "3 values do not fill shape [2, 2]");
  CHECK_ERROR(Tensor::zeros({2}).item(), "shape is [2]");
  CHECK_ERROR(Tensor::zeros({2}).size(1), "has no axis 1");
  CHECK_ERROR(Tensor::zeros({2}).data<double>(), "is float32");
}

TEST_CASE("the pool reuses memory when sizes keep changing") {
  Random random(1);
  const PoolUsage before = get_pool_usage();
  {
    std::vector<Tensor> live(8);
    for (int i = 0; i < 2000; ++i) live[random.below(8)] = Tensor::empty({random.below(1 << 21)});
    // 8 GB were allocated in total; one region holds what is alive at any time.
    CHECK(get_pool_usage().reserved <= before.reserved + (1 << 30));
  }
  CHECK(get_pool_usage().in_use == before.in_use);
}

}  // namespace falconet
