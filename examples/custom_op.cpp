// Defines an op with its own backward pass and checks it, then shows how a wrong gradient is
// reported.
#include <falconet/falconet.h>

using namespace falconet;

/// softsign(x) = x / (1 + |x|), whose derivative is 1 / (1 + |x|)^2.
Tensor softsign(const Tensor& x) {
  const Tensor scale = 1 / (1 + abs(x.detach()));
  return record("softsign", x.detach() * scale, {x},
                [=](const Tensor& dy) { return Gradients{dy * square(scale)}; });
}

/// softsign with a wrong gradient: `scale` is not squared.
Tensor faulty_softsign(const Tensor& x) {
  const Tensor scale = 1 / (1 + abs(x.detach()));
  return record("faulty_softsign", x.detach() * scale, {x},
                [=](const Tensor& dy) { return Gradients{dy * scale}; });
}

int main() try {
  Random random(0);
  const Tensor x = Tensor::normal({3, 4}, 1, random);
  const GradcheckResult check = gradcheck([](const auto& in) { return softsign(in[0]); }, {x});
  require(check.passed, "softsign: {}", check.failure);
  fmt::print("softsign passes, with a maximum error of {:.1e}\n", check.worst_error);

  const auto faulty = gradcheck([](const auto& in) { return faulty_softsign(in[0]); }, {x});
  require(!faulty.passed, "faulty_softsign passed the gradient check, expected a failure");
  fmt::print("faulty_softsign fails: {}\n", faulty.failure);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
