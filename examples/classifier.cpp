// A small convolutional network with an explicit training loop. It classifies noisy images of
// stripes into four orientations.
#include <falconet/falconet.h>

using namespace falconet;

constexpr Index kImageSize = 16;
constexpr Index kClassCount = 4;

struct LabeledImages {
  Tensor pixels;  ///< [N, 16, 16, 1]
  std::vector<Index> labels;
};

LabeledImages generate_stripes(Index count, Random& random) {
  std::vector<double> pixels;
  std::vector<Index> labels(count);
  for (Index& label : labels) {
    label = random.below(kClassCount);
    const double angle = to_radians(45.0 * static_cast<double>(label));
    const Point wave_vector{std::cos(angle), std::sin(angle)};
    const double phase = random.uniform(0, 2 * std::numbers::pi);
    for (int y = 0; y < kImageSize; ++y) {
      for (int x = 0; x < kImageSize; ++x)
        pixels.push_back(std::sin(wave_vector.x * x + wave_vector.y * y + phase) + random.normal());
    }
  }
  return {Tensor::of({count, kImageSize, kImageSize, 1}, pixels), labels};
}

class Classifier : public Module {
 public:
  explicit Classifier(Random& random)
      : first_({{.inputs = 1, .outputs = 16, .activation = Activation::relu}}, random),
        second_({{.inputs = 16, .outputs = 32, .activation = Activation::relu}}, random),
        logits_({.inputs = {32}, .outputs = kClassCount}, random) {
    add_module("first", first_);
    add_module("second", second_);
    add_module("logits", logits_);
  }

  /// [N, H, W, 1] -> [N, classes]
  Tensor operator()(const Tensor& pixels) const {
    return logits_(global_avg_pool(second_(max_pool2d(first_(pixels)))));
  }

 private:
  ConvNorm first_, second_;
  Linear logits_;
};

double compute_accuracy(const Classifier& classifier, const LabeledImages& images) {
  const NoGrad no_grad;
  const Tensor logits = classifier(images.pixels);
  return mean(eq(argmax(logits, 1), Tensor::from_indices(images.labels))).item();
}

int main() try {
  Random random(0);
  Classifier classifier(random);
  Optimizer optimizer(classifier.parameters(), {.kind = OptimizerKind::adamw});
  for (int step = 1; step <= 100; ++step) {
    const LabeledImages batch = generate_stripes(32, random);
    const Tensor loss = mean(cross_entropy(classifier(batch.pixels), batch.labels));
    loss.backward();
    optimizer.step(0.01);  // step() also clears the gradients.
    if (step % 20 == 0) fmt::print("step {}: loss {:.3f}\n", step, loss.item());
  }

  classifier.set_training(false);  // Batch norm now uses its running statistics.
  const double accuracy = compute_accuracy(classifier, generate_stripes(400, random));
  fmt::print("accuracy on test images: {:.3f}\n", accuracy);
  require(accuracy > 0.95, "accuracy is {:.3f}, expected above 0.95", accuracy);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
