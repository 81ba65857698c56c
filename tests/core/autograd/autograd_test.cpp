#include "falconet/core/autograd/gradcheck.h"
#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;
using Inputs = const std::vector<Tensor>&;

/// x^3, whose backward pass claims a derivative of factor x^2.
Tensor cube(const Tensor& x, double factor) {
  const Tensor v = x.detach();
  return record("cube", v * v * v, {x},
                [=](const Tensor& dy) { return Gradients{dy * factor * square(v)}; });
}

TEST_CASE("gradients accumulate over every path, and over backward passes") {
  const Tensor x = Tensor::of({2}, {3, -1}).with_grad();
  const Tensor shared = x * 2;
  sum(shared * x + shared).backward();  // 2 x^2 + 2 x
  check_close(x.grad().values(), {14, -2});
  sum(x).backward();
  check_close(x.grad().values(), {15, -1});
}

TEST_CASE("leaves that receive the same gradient get their own copies") {
  const Tensor a = Tensor::zeros({2}).with_grad();
  const Tensor b = Tensor::zeros({2}).with_grad();
  const Tensor seed = Tensor::of({2}, {1, 2});
  backward(a + b, seed);
  backward(a * 10, seed);
  check_close(a.grad().values(), {11, 22});
  check_close(b.grad().values(), {1, 2});
  check_close(seed.values(), {1, 2});
}

TEST_CASE("contiguous(), clone() and to() are differentiable, and view() never drops a gradient") {
  const std::vector<std::function<Tensor(const Tensor&)>> copies{
      [](const Tensor& x) { return transpose(x).contiguous(); },
      [](const Tensor& x) { return x.contiguous(); }, [](const Tensor& x) { return x.clone(); },
      [](const Tensor& x) { return x.to(DType::float32); },
      [](const Tensor& x) { return x.to(DType::float64).to(DType::float32); }};
  for (const auto& copy : copies) {
    const Tensor x = Tensor::full({2, 3}, 1).with_grad();
    (sum(square(copy(x))) + sum(x)).backward();
    check_close(x.grad().values(), std::vector<double>(6, 3));
  }
  const Tensor x = Tensor::zeros({2, 3}).with_grad();
  CHECK_FALSE(x.to(DType::int64).requires_grad());
  CHECK_ERROR(x.view({6}, {1}), "view: tensor [2, 3] requires a gradient");
  CHECK_ERROR(x.broadcast_view({4, 2, 3}), "requires a gradient");
  const NoGrad no_grad;
  CHECK(x.view({6}, {1}).shape() == Shape{6});
}

TEST_CASE("misuse of autograd is an error") {
  const Tensor x = Tensor::of({2}, {1, 2}).with_grad();
  CHECK_ERROR(square(x).backward(), "shape is [2]");
  const Tensor loss = sum(square(x));
  loss.backward();
  CHECK_ERROR(loss.backward(), "already run");
  const auto incorrect = [](const Tensor&) { return Gradients{Tensor::zeros({3})}; };
  CHECK_ERROR(sum(record("mine", x, {x}, incorrect)).backward(), "mine: input 0 is float32 [2]");
  const NoGrad no_grad;
  CHECK_ERROR(sum(x).backward(), "no leaf");
}

TEST_CASE("backward frees the activations, and a long chain is destroyed without recursion") {
  const Tensor x = Tensor::zeros({1 << 16}).with_grad();
  const Index before = get_pool_usage().in_use;
  const Tensor loss = sum(exp(square(exp(x))));
  CHECK(get_pool_usage().in_use >= before + 2 * x.count() * 4);  // The results of the two exps.
  loss.backward();
  x.clear_grad();
  CHECK(get_pool_usage().in_use == before);

  Tensor chain = Tensor::zeros({}).with_grad();
  for (int i = 0; i < 100'000; ++i)
    chain = record("link", chain, {chain}, [chain](const Tensor& d) { return Gradients{d}; });
}

TEST_CASE("gradcheck accepts a correct backward pass and rejects an incorrect one") {
  const Tensor x = Tensor::of({2, 2}, {0.5, -1, 2, 0.25});
  CHECK(gradcheck([](Inputs in) { return cube(in[0], 3); }, {x}).passed);
  CHECK_FALSE(gradcheck([](Inputs in) { return cube(in[0], 3.003); }, {x}).passed);
  CHECK_FALSE(gradcheck([](Inputs in) { return cube(in[0], NAN); }, {x}).passed);
  CHECK_FALSE(gradcheck([](Inputs in) { return square(in[0].detach()); }, {x}).passed);

  const auto result = gradcheck([](Inputs in) { return sum(in[0] + cube(in[1], 2)); }, {x, x});
  CHECK_MESSAGE(result.failure.contains(
                    "input 1, element [1, 0] = 2: backward gives 8, central differences give "
                    "12; 4 of 8 elements"),
                result.failure);
  CHECK(result.worst_error == doctest::Approx(4));
}

TEST_CASE(
    "gradcheck along directions rejects an incorrect backward pass, and restores the leaves") {
  Random random(1);
  const Tensor x = Tensor::normal({1000}, 1, random, DType::float64).with_grad();
  const std::vector<double> before = x.values();
  CHECK(gradcheck_directions([&] { return sum(cube(x, 3)); }, {x}, 3).passed);
  CHECK_FALSE(gradcheck_directions([&] { return sum(cube(x, 3.01)); }, {x}, 3).passed);
  CHECK(x.values() == before);
  // The leaves 2, 0 and 1 are used before the faulty op, in that order.
  std::vector<Tensor> w(6);
  for (Tensor& leaf : w) leaf = Tensor::normal({4}, 1, random, DType::float64).with_grad();
  const auto chain = [&] {
    return sum((cube(square(w[2]) + w[0] + w[1], 2) + w[3]) * w[4] + w[5]);
  };
  CHECK(gradcheck_directions(chain, w, 3).failure.ends_with("that of input 1"));
  CHECK(gradcheck_directions(chain, w, 3, {.names = {"a", "b", "c", "d", "e", "f"}})
            .failure.ends_with("that of b"));
  // A function that has a kink in every direction still fails.
  const Tensor zeros = Tensor::zeros({50}, DType::float64).with_grad();
  CHECK_FALSE(gradcheck_directions([&] { return sum(relu(zeros)); }, {zeros}, 3).passed);
}

}  // namespace
}  // namespace falconet
