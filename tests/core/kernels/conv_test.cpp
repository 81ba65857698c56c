

#include "falconet/core/kernels/simd/instruction_set.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/fused_conv_norm.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("conv2d and conv_transpose2d match hand-computed values") {
  const Tensor x = Tensor::of({1, 3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Tensor w = Tensor::of({2, 2, 1, 1}, {1, 10, 100, 1000});
  check_close(conv2d(x, w, Tensor::of({1}, {0.5})).values(), {5421.5, 6532.5, 8754.5, 9865.5});
  check_close(conv2d(x, w, {}, {.stride = 2, .padding = 1}).values(), {1000, 3200, 7040, 9865});
  check_close(conv2d(x, w, {}, {.dilation = 2}).values(), {9731});
  // Two groups: outputs 0 and 1 read input 0, and outputs 2 and 3 read input 1.
  check_close(conv2d(Tensor::of({1, 1, 1, 2}, {1, 10}), Tensor::of({1, 1, 1, 4}, {1, 2, 3, -4}), {},
                     {.groups = 2, .activation = Activation::relu})
                  .values(),
              {1, 2, 30, 0});
  check_close(conv_transpose2d(Tensor::of({1, 1, 2, 1}, {1, 2}), w, {}).values(),
              {1, 12, 20, 100, 1200, 2000});
}

struct ConvCase {
  Tensor x, w;
  ConvOptions options;
  bool is_winograd;
};

/// Calls check(ConvCase) on random shapes, cycling through the instruction sets.
template <class Check>
void for_each_random_convolution(int trial_count, const Check& check) {
  Random random(1);
  const auto choose = [&](std::vector<Index> choices) {
    return choices[random.below(std::ssize(choices))];
  };
  const std::vector<std::string> sets = get_instruction_sets();
  for (int trial = 0; trial < trial_count; ++trial) {
    const bool is_winograd = trial % 3 == 0;
    const Index groups = is_winograd ? 1 : choose({1, 1, 3, 16});
    const Index inputs = is_winograd ? choose({16, 32, 48}) : choose({1, 2, 4, 5, 8});
    const Index outputs = is_winograd                    ? choose({16, 80, 128})
                          : random.sample_bernoulli(0.6) ? inputs
                                                         : choose({1, 7, 18});
    const Size2d kernel = is_winograd ? 3 : Size2d(choose({1, 2, 3, 5}), choose({1, 2, 3}));
    ConvOptions options{.padding = {random.below(3), random.below(3)}, .groups = groups};
    if (!is_winograd) options.stride = {choose({1, 2, 3}), choose({1, 2})};
    if (!is_winograd) options.dilation = {choose({1, 2}), choose({1, 3})};
    const Tensor x = Tensor::normal({choose({1, 2, is_winograd ? 6 : 2}), 9 + random.below(9),
                                     7 + random.below(9), groups * inputs},
                                    1, random);
    const Tensor w = Tensor::normal({kernel.y, kernel.x, inputs, groups * outputs}, 1, random);
    use_instruction_set(sets[trial / 3 % sets.size()]);
    CAPTURE(trial);
    check(ConvCase{x, w, options, is_winograd});
  }
  use_instruction_set(sets.front());
}

/// Rounds `x` to 8 significant bits.
Tensor round_to_bfloat16(const Tensor& x) {
  std::vector<double> values = x.values();
  for (double& value : values) {
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    value = std::ldexp(std::round(256 * fraction), exponent - 8);
  }
  return Tensor::of(x.shape(), values);
}

Tensor keep_unrounded(const Tensor& x) { return x; }

/// Returns y, dx and dw, with each operand passed through `prepare`.
std::vector<Tensor> run_passes(const ConvCase& conv, DType type,
                               Tensor (*prepare)(const Tensor&) = keep_unrounded) {
  const Tensor input = prepare(conv.x).to(type).with_grad();
  const Tensor weight = prepare(conv.w).to(type).with_grad();
  const Tensor y = conv2d(input, weight, {}, conv.options);
  Random gradient_random(2);
  backward(y, prepare(Tensor::normal(y.shape(), 1, gradient_random)));
  return {y.detach(), input.grad(), weight.grad()};
}

/// The L2 norm of fast - reference, divided by the L2 norm of `reference`.
double compute_relative_error(const Tensor& fast, const Tensor& reference) {
  return std::sqrt(sum(square(fast.detach().to(DType::float64) - reference)).item() /
                   sum(square(reference)).item());
}

TEST_CASE("fast convolution kernels match the reference kernels on random shapes") {
  for_each_random_convolution(120, [](const ConvCase& conv) {
    const std::vector<Tensor> fast = run_passes(conv, DType::float32);
    const std::vector<Tensor> reference = run_passes(conv, DType::float64);
    for (int pass = 0; pass < 3; ++pass)
      CHECK(compute_relative_error(fast[pass], reference[pass]) <= 3e-6);
  });
}

TEST_CASE("bfloat16 convolution rounds only the operands of each product") {
  for_each_random_convolution(60, [](ConvCase conv) {
    // The grouped kernels, which take these shapes, always compute in float32.
    if (conv.options.groups > 1 && conv.x.size(3) == conv.w.size(3)) return;
    // Dilation excludes Winograd, which rounds the transformed operands instead.
    if (conv.is_winograd) conv.options.dilation = 2;
    const PrecisionScope scope(Precision::bfloat16);
    const std::vector<Tensor> fast = run_passes(conv, DType::float32);
    const std::vector<Tensor> reference = run_passes(conv, DType::float64, round_to_bfloat16);
    for (int pass = 0; pass < 3; ++pass)
      CHECK(compute_relative_error(fast[pass], reference[pass]) <= 3e-6);
  });
  // Rounding both operands gives a sum of random terms a relative error of 0.0024. The transforms
  // amplify that by 4.8 on average, and by 7.1 at the corners of a tile.
}
// on average, and by 7.1 at the corners of a tile.
TEST_CASE("Winograd in bfloat16 has the error that its transform matrices predict") {
  Random random(3);
  const std::string default_set = get_instruction_set();
  for (const std::string& set : get_instruction_sets()) {
    use_instruction_set(set);
    for (const auto& [x, outputs] :
         {std::pair(Shape{1, 19, 27, 48}, 80), std::pair(Shape{1, 11, 12, 144}, 128)}) {
      const ConvCase conv{Tensor::normal(x, 1, random),
                          Tensor::normal({3, 3, x[3], outputs}, 1, random),
                          {.padding = 1}};
      const PrecisionScope scope(Precision::bfloat16);
      const std::vector<Tensor> fast = run_passes(conv, DType::float32);
      const std::vector<Tensor> reference = run_passes(conv, DType::float64);
      for (int pass = 0; pass < 3; ++pass) {
        CHECK(compute_relative_error(fast[pass], reference[pass]) > 0.0024 * 3);
        CHECK(compute_relative_error(fast[pass], reference[pass]) < 0.0024 * 5.5);
      }
    }
  }
  use_instruction_set(default_set);
}

TEST_CASE("convolutions are bit-identical across thread counts, in float32 and bfloat16") {
  Random random(5);
  for (const auto& [x, kernel, outputs] : {std::tuple(Shape{3, 37, 41, 32}, 3, 48),
                                           {Shape{2, 23, 29, 48}, 3, 256},
                                           {Shape{2, 31, 33, 300}, 1, 70}}) {
    const ConvCase conv{Tensor::normal(x, 1, random),
                        Tensor::normal({kernel, kernel, x[3], outputs}, 1, random),
                        {.padding = 1}};
    for (const Precision precision : {Precision::float32, Precision::bfloat16}) {
      const PrecisionScope scope(precision);
      set_thread_count(1);
      const std::vector<Tensor> single_threaded = run_passes(conv, DType::float32);
      set_thread_count(13);
      const std::vector<Tensor> multi_threaded = run_passes(conv, DType::float32);
      for (int pass = 0; pass < 3; ++pass)
        CHECK((single_threaded[pass].values() == multi_threaded[pass].values()));
    }
  }
  set_thread_count(0);
}

TEST_CASE("fused conv2d_and_norm matches conv2d followed by frozen_norm") {
  for_each_random_convolution(60, [](const ConvCase& conv) {
    Random random(4);
    const auto to_float64 = [](const Tensor& x) { return x.to(DType::float64); };
    const auto make_channel_values = [&] {
      return Tensor::uniform({conv.w.size(3)}, 0.5, 2, random);
    };
    const Tensor sums = conv2d(to_float64(conv.x), to_float64(conv.w), {}, conv.options);
    const Tensor residual = Tensor::normal(sums.shape(), 1, random);
    const FrozenNorm norm{make_channel_values(),
                          make_channel_values(),
                          {make_channel_values(), make_channel_values()}};
    const Tensor expected =
        frozen_norm(sums, to_float64(norm.weight), to_float64(norm.bias),
                    {to_float64(norm.running.mean), to_float64(norm.running.variance)},
                    {to_float64(residual), Activation::relu});
    CHECK(compute_relative_error(
              conv2d_and_norm(conv.x, conv.w, conv.options, norm, {residual, Activation::relu}),
              expected) <= 3e-6);
  });
}

}  // namespace
}  // namespace falconet
