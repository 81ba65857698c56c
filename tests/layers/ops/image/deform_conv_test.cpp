#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("sample_points matches hand-computed values") {
  const Tensor map = Tensor::of({1, 2, 2, 1}, {1, 2, 11, 12});
  const Tensor points =
      Tensor::of({1, 5, 2}, {0.25, 0.5, -0.5, 0, 1, 1.75, -1, 0, NAN, 1e30}).with_grad();
  const Tensor values = sample_points({map}, {{0, 0}}, points);
  check_close(values.values(), {6.25, 0.5, 3, 0, 0});
  sum(values).backward();
  check_close(slice(points.grad(), 1, 0, 1).values(), {1, 10});
  CHECK_ERROR(sample_points({map}, {{0, 1}}, points), "no image 1");
}

TEST_CASE("deform_conv2d equals conv2d at zero offsets, and a shifted conv2d at integer offsets") {
  Random random(1);
  const Tensor x = Tensor::normal({2, 9, 8, 5}, 1, random);
  const Tensor weight = Tensor::normal({3, 2, 5, 4}, 1, random);
  const Tensor bias = Tensor::normal({4}, 1, random);
  for (const ConvOptions& options :
       {ConvOptions{}, ConvOptions{.stride = {2, 1}, .padding = {1, 2}, .dilation = 2}}) {
    const Tensor plain = conv2d(x, weight, bias, options);
    const Tensor zeros = Tensor::zeros(plain.shape().with(3, 12));
    check_close(deform_conv2d(x, zeros, weight, bias, options).values(), plain.values(), 1e-5);
  }
  const Tensor plain = conv2d(x, weight, bias);
  const Tensor down = Tensor::zeros(plain.shape().with(3, 12)) +
                      Tensor::of({12}, {1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0});
  check_close(slice(deform_conv2d(x, down, weight, bias), 1, 0, 6).values(),
              slice(plain, 1, 1, 7).values(), 1e-5);
  CHECK_ERROR(deform_conv2d(x, x, weight, bias), "should be [2, 7, 7, 12]");
}

}  // namespace
}  // namespace falconet
