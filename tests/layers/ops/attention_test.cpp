// The ops of a transformer block.
#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("gelu matches the normal CDF") {
  // Phi(1) = 0.8413447461 and Phi(-2) = 0.0227501319.
  check_close(gelu(Tensor::of({5}, {1, -2, 0, 200, -200})).values(),
              {0.8413447461, -0.0455002639, 0, 200, 0});
}

TEST_CASE("layer_norm and mse_loss match hand-computed values") {
  const Tensor x = Tensor::of({2, 2}, {1, 3, 30, 10});
  check_close(layer_norm(x, Tensor::of({2}, {1, 2}), Tensor::of({2}, {0, 5}), 0).values(),
              {-1, 7, 1, 3});
  check_close(mse_loss(x, Tensor::full({2, 2}, 4)).values(), {9, 1, 676, 36});
  CHECK_ERROR(layer_norm(x, x, x), "weight [C]");
}

TEST_CASE("scaled_dot_product_attention applies its scale and its masks") {
  // With E = 4, the logits of both queries are 0 and log 3, so the weights are 1/4 and 3/4.
  const Tensor query = Tensor::full({2, 4}, 1);
  const Tensor key = Tensor::of({2, 1}, {0, std::log(3) / 2}) * query;
  const Tensor value = Tensor::of({2, 1}, {4, 8});
  const auto attend = [&](const AttentionOptions& options) {
    return scaled_dot_product_attention(query, key, value, options).values();
  };
  check_close(attend({}), {7, 7});
  check_close(attend({.scale = 1}), {7.6, 7.6});
  check_close(attend({.is_causal = true}), {4, 7});
  check_close(attend({.mask = Tensor::of({2}, {std::log(3), 0})}), {6, 6});
  check_close(attend({.mask = Tensor::of({2, 2}, {0, 1, 0, 0}, DType::boolean)}), {8, 0});
}

}  // namespace

}  // namespace falconet
