#include "falconet/layers/ops.h"
#include "falconet/train/optim/optimizer.h"
#include "falconet/train/optim/orthogonalize.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

/// Applies five iterations of the published polynomial to a singular value in [0, 1].
double apply_newton_schulz(double s) {
  for (int iteration = 0; iteration < 5; ++iteration)
    s = 3.4445 * s - 4.7750 * std::pow(s, 3) + 2.0315 * std::pow(s, 5);
  return s;
}

/// A Householder reflection, I - 2 v v^T / v^T v, which is orthogonal.
Tensor make_random_reflection(Index n, Random& random) {
  const Tensor v = Tensor::normal({n, 1}, 1, random);
  Tensor matrix = -2 * matmul(v, transpose(v)) / sum(square(v));
  matrix.view({n}, {n + 1}).add_from(Tensor::full({n}, 1));
  return matrix;
}

TEST_CASE("orthogonalize keeps the singular vectors and moves the singular values toward 1") {
  Random random(1);
  for (const auto& [rows, columns] : {std::pair<Index, Index>{40, 7}, {5, 16}, {300, 64}, {1, 1}}) {
    const Index rank = std::min(rows, columns);
    const Tensor left = slice(make_random_reflection(rows, random), 1, 0, rank);
    const Tensor right = slice(make_random_reflection(columns, random), 0, 0, rank);
    const Tensor values =
        exp(Tensor::uniform({rank}, -3, 0, random)) * std::pow(10, random.uniform(-6, 3));
    std::vector<double> expected = (values / sqrt(sum(square(values)))).values();
    for (double& value : expected) {
      value = apply_newton_schulz(value);
      CHECK((value > 0.68 && value < 1.21));
    }
    check_close(orthogonalize(matmul(left * values, right)).values(),
                matmul(left * Tensor::of({rank}, expected), right).values(), 5e-3);
  }
  check_close(orthogonalize(Tensor::zeros({3, 2})).values(), std::vector<double>(6));
}

TEST_CASE("Muon updates each block of output channels along its orthogonalized momentum") {
  // Blocks of 64 and 16 output channels, with 25 weights per channel.
  const Tensor weight = Tensor::full({5, 5, 1, 80}, 1).with_grad();
  Optimizer optimizer(
      {{"weight", weight}},
      {.kind = OptimizerKind::muon, .momentum = 0.5, .weight_decay = 0.1, .clip_norm = 0});
  const auto step_with_gradient_at = [&](std::initializer_list<Index> indices, double lr) {
    const Tensor gradient = Tensor::zeros(weight.shape());
    for (const Index index : indices) gradient.data<float>()[index] = 7;
    sum(weight * gradient).backward();
    optimizer.step(lr);
  };
  step_with_gradient_at({0}, 0);
  step_with_gradient_at({81, 159}, 0.5);

  // The first block's direction has 0.5^2 of the old gradient and 1.5 of the new. The second
  // block's has only the new gradient. The scales are 0.2 sqrt(64) and 0.2 sqrt(25).
  std::vector<double> expected(2000, 1 - 0.5 * 0.1);
  expected[0] -= 0.5 * 1.6 * apply_newton_schulz(0.25 / std::hypot(0.25, 1.5));
  expected[81] -= 0.5 * 1.6 * apply_newton_schulz(1.5 / std::hypot(0.25, 1.5));
  expected[159] -= 0.5 * 1.0 * apply_newton_schulz(1);
  check_close(weight.values(), expected, 1e-4);
}

TEST_CASE("Muon falls back to AdamW for biases and layers with few output channels") {
  const auto run_one_step = [](OptimizerKind kind, const Shape& shape) {
    Random random(1);
    const Tensor weight = Tensor::normal(shape, 1, random).with_grad();
    Optimizer optimizer({{"weight", weight}}, {.kind = kind});
    sum(square(weight)).backward();
    optimizer.step(0.1);
    return weight.values();
  };
  for (const Shape& shape : {Shape{64}, Shape{64, 15}})
    CHECK(run_one_step(OptimizerKind::muon, shape) == run_one_step(OptimizerKind::adamw, shape));
  CHECK(run_one_step(OptimizerKind::muon, {64, 16}) !=
        run_one_step(OptimizerKind::adamw, {64, 16}));
}

}  // namespace
}  // namespace falconet
