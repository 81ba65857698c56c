// A small transformer encoder, built with ModuleList and trained with parameter groups. For each
// token of a sequence, it predicts the sequence's maximum, which requires attention.
#include <falconet/falconet.h>

using namespace falconet;

constexpr Index kWidth = 16;

/// A pre-norm transformer block with one attention head.
class AttentionBlock : public Module {
 public:
  explicit AttentionBlock(Random& random)
      : qkv_({.inputs = {kWidth}, .outputs = 3 * kWidth}, random),
        mlp_({.inputs = {kWidth}, .outputs = kWidth}, random) {
    add_module("attention_norm", attention_norm_);
    add_module("qkv", qkv_);
    add_module("mlp_norm", mlp_norm_);
    add_module("mlp", mlp_);
  }

  /// [N, tokens, kWidth] -> [N, tokens, kWidth]
  Tensor operator()(Tensor x) const {
    const Tensor qkv = reshape(qkv_(attention_norm_(x)), {x.size(0), -1, 3, kWidth});
    x = x + scaled_dot_product_attention(select(qkv, 2, 0), select(qkv, 2, 1), select(qkv, 2, 2));
    return x + gelu(mlp_(mlp_norm_(x)));
  }

 private:
  LayerNorm attention_norm_{kWidth}, mlp_norm_{kWidth};
  Linear qkv_, mlp_;
};

class Encoder : public Module {
 public:
  explicit Encoder(Random& random)
      : embedding({.inputs = {1}, .outputs = kWidth}, random),
        head({.inputs = {kWidth}, .outputs = 1}, random) {
    for (int i = 0; i < 2; ++i) blocks.emplace_back(random);
    add_module("embedding", embedding);
    add_module("blocks", blocks);  // The weights are named blocks.0.qkv.weight, and so on.
    add_module("head", head);
    embedding.bias.copy_from(Tensor::normal({kWidth}, 1, random));
  }

  /// [N, tokens, 1] -> [N, tokens, 1]
  Tensor operator()(const Tensor& tokens) const {
    Tensor x = embedding(tokens);
    for (const AttentionBlock& block : blocks) x = block(x);
    return head(x);
  }

  Linear embedding, head;
  ModuleList<AttentionBlock> blocks;
};

/// tokens: [N, tokens, 1]
Tensor compute_loss(const Encoder& encoder, const Tensor& tokens) {
  const Tensor targets = broadcast_to(max(tokens, 1, KeepAxis::yes), tokens.shape());
  return mean(mse_loss(encoder(tokens), targets));
}

int main() try {
  Random random(0);
  const Encoder encoder(random);
  const std::vector<ParameterGroup> groups{
      {.parameters = encoder.embedding.parameters(), .weight_decay = 0},
      {.parameters = encoder.blocks.parameters()},
      {.parameters = encoder.head.parameters(), .learning_rate_factor = 0.5}};
  Optimizer optimizer(groups, {.kind = OptimizerKind::adamw});
  constexpr int kStepCount = 400;
  for (int step = 0; step < kStepCount; ++step) {
    compute_loss(encoder, Tensor::normal({32, 5, 1}, 1, random)).backward();
    optimizer.step(0.01 * (kStepCount - step) / kStepCount);
  }

  const NoGrad no_grad;
  const Tensor tokens = Tensor::of({5}, {0.3, -1, 1.2, 0, -0.4});
  const Tensor outputs = reshape(encoder(reshape(tokens, {1, 5, 1})), {5});
  fmt::print("tokens: {}\nargmax: {}\noutputs: {:.2f}\n", tokens, argmax(tokens, 0), outputs);
  // A model that sees only one token at a time has a loss above 0.3.
  const double test_loss = compute_loss(encoder, Tensor::normal({256, 5, 1}, 1, random)).item();
  fmt::print("test loss: {:.4f}\n", test_loss);
  require(test_loss < 0.03, "the test loss is {:.4f}, expected below 0.03", test_loss);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
