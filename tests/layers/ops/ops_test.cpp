#include "falconet/layers/ops.h"

#include <ranges>
#include <regex>
#include <set>
#include <sstream>

#include "falconet/layers/modules/layers.h"
#include "falconet/layers/ops/op_table.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

const double kLog2 = std::log(2.0);
const double kLog3 = std::log(3.0);

TEST_CASE("every differentiable op that ops.h declares is in the op table") {
  const OpTable table = make_op_table();
  const std::string all = read_file(FALCONET_SOURCE "/layers/ops.h");
  const std::regex include(R"(#include "falconet/(layers/ops/.*)\.h")");
  const std::regex declaration(R"(\n(?:Tensor|Sorted) (\w+)\()");
  // A composition of relu, and an int64 constant.
  const std::set<std::string> exempt{"apply_activation", "make_patch_offsets"};
  std::set<std::string> declared{"clone", "contiguous"};  // Methods of Tensor.
  for (const auto& header : std::ranges::subrange(
           std::sregex_iterator(all.begin(), all.end(), include), std::sregex_iterator())) {
    const Path stem = Path(FALCONET_SOURCE) / header.str(1);
    const std::string text = read_file(stem.string() + ".h");
    if (text.contains("None is differentiable")) {
      CHECK_FALSE(read_file(stem.string() + ".cpp").contains("record("));
      continue;
    }
    for (const auto& op : std::ranges::subrange(
             std::sregex_iterator(text.begin(), text.end(), declaration), std::sregex_iterator())) {
      if (exempt.contains(op[1])) continue;
      CHECK_MESSAGE(table.contains(op[1]), op.str(1), " is missing from op_table.cpp");
      declared.insert(op[1]);
    }
  }
  CHECK(declared.size() == table.size());
}

TEST_CASE("arithmetic, reductions and indexing match hand-computed values") {
  const Tensor m = Tensor::of({2, 3}, {1, 2, 3, 6, 5, 4});
  check_close((m * Tensor::of({2, 1}, {1, 10}) - Tensor::of({3}, {1, 2, 3})).values(),
              {0, 0, 0, 59, 48, 37});
  check_close(where(m > 2.5, 12 / m, -m).values(), {-1, -2, 4, 2, 2.4, 3});
  check_close(clamp(maximum(m, 7 - m) - minimum(m, 7 - m), 2, 4).values(), {4, 3, 2, 4, 3, 2});
  check_close(sum(m, 0).values(), {7, 7, 7});
  check_close(mean(m, 1).values(), {2, 5});
  check_close(max(m, -1).values(), {3, 6});
  CHECK(mean(Tensor::zeros({0, 4})).item() == 0);
  check_close(concatenate({slice(m, 1, 2, 3), index_select(m, 1, {1, 1})}, 1).values(),
              {3, 2, 2, 4, 5, 5});
  check_close(select_per_row(m, {2, 0}).values(), {3, 6});
  check_close(matmul(m, transpose(m)).values(), {14, 28, 28, 77});
  check_close(linear(m, Tensor::of({3, 1}, {1, 10, 100}), Tensor::of({1}, {0.5})).values(),
              {321.5, 456.5});
}

TEST_CASE("activations match hand-computed values, and stay finite at large inputs") {
  const Tensor x = Tensor::of({3}, {-200, kLog3, 200});
  check_close(sigmoid(x).values(), {0, 0.75, 1});
  check_close(tanh(x).values(), {-1, 0.8, 1});
  check_close(silu(x).values(), {0, 0.75 * kLog3, 200});
  check_close(softplus(x).values(), {0, 2 * kLog2, 200});
  check_close(leaky_relu(x).values(), {-20, kLog3, 200});
  check_close(softmax(Tensor::of({2, 2}, {0, kLog3, 1000, 1000})).values(), {0.25, 0.75, 0.5, 0.5});

  Random random(1);
  const Tensor dropped = dropout(Tensor::full({20000}, 1), 0.2, random);
  CHECK(mean(dropped).item() == doctest::Approx(1).epsilon(0.01));
  CHECK(max(dropped, 0).item() == 1.25);
}

TEST_CASE("losses match hand-computed values") {
  const Tensor logits = Tensor::of({3}, {kLog3, kLog3, -100});  // p = 0.75, 0.75, 0
  const Tensor targets = Tensor::of({3}, {1, 0, 1});
  check_close(binary_cross_entropy(logits, targets).values(), {-std::log(0.75), 2 * kLog2, 100});
  check_close(focal_loss(logits, targets).values(),
              {-0.25 * 0.0625 * std::log(0.75), 0.75 * 0.5625 * 2 * kLog2, 25});
  check_close(cross_entropy(Tensor::of({1, 2}, {0, kLog3}), {0}).values(), {2 * kLog2});
  const Tensor errors = Tensor::of({2}, {1, -5});
  check_close(l1_loss(errors, Tensor::zeros({2})).values(), {1, 5});
  check_close(smooth_l1_loss(errors, Tensor::zeros({2}), 2).values(), {0.25, 4});
  // Identical boxes; IoU 1/7 in an enclosing area of 9; disjoint with union 2 in an enclosing area
  // of 3.
  check_close(giou_loss(Tensor::of({3, 4}, {0, 0, 2, 2, 0, 0, 2, 2, 0, 0, 1, 1}),
                        Tensor::of({3, 4}, {0, 0, 2, 2, 1, 1, 3, 3, 2, 0, 3, 1}))
                  .values(),
              {0, 1 - 1.0 / 7 + 2.0 / 9, 4.0 / 3});
}

TEST_CASE("norms match hand-computed values") {
  const Tensor x = Tensor::of({2, 1, 1, 2}, {1, 10, 3, 30});
  const Tensor weight = Tensor::of({2}, {1, 2});
  const Tensor bias = Tensor::of({2}, {0, 5});
  const RunningStatistics running{Tensor::zeros({2}), Tensor::full({2}, 1)};
  check_close(frozen_norm(x, weight, bias, running, {.epsilon = 3}).values(), {0.5, 15, 1.5, 35});
  check_close(batch_norm(x, weight, bias, running, {.epsilon = 0}).values(), {-1, 3, 1, 7});
  check_close(running.mean.values(), {0.2, 2});
  check_close(running.variance.values(), {1.1, 20.9});
  check_close(group_norm(x, weight, bias, 1, {x - 1, Activation::relu, 0}).values(),
              {0, 16, 1, 36});
  // The variance stays precise when the mean is large.
  check_close(batch_norm(x + 1e5, weight, bias, {}, {.epsilon = 0}).values(), {-1, 3, 1, 7});
  // One value per channel does not divide by zero, or update the running statistics.
  check_close(batch_norm(slice(x, 0, 0, 1), weight, bias, running).values(), {0, 5});
  check_close(running.variance.values(), {1.1, 20.9});
}

TEST_CASE("pooling and upsampling match hand-computed values") {
  const Tensor x = Tensor::of({1, 2, 2, 1}, {-1, -2, -3, -8});
  check_close(max_pool2d(x, {.kernel = 2, .stride = 2, .padding = 1}).values(), {-1, -2, -3, -8});
  check_close(max_pool2d(x).values(), {-1});
  check_close(avg_pool2d(x, {.kernel = {2, 1}, .padding = {1, 0}}).values(), {-0.5, -1, -1.5, -4});
  check_close(global_avg_pool(x).values(), {-3.5});
  check_close(upsample_nearest(x, {2, 3}).values(), {-1, -1, -2, -3, -3, -8});
  check_close(upsample_bilinear(x, {1, 4}).values(), {-2, -2.75, -4.25, -5});
  check_close(gather_patches({x}, {{0, 0, 0, 1}}, 3).values(), {0, 0, 0, -1, -2, 0, -3, -8, 0});
}

/// size x size cells with the values 10 row + column + offset.
Tensor make_ramp(Index size, double offset = 0) {
  std::vector<double> values;
  for (Index row = 0; row < size; ++row) {
    for (Index column = 0; column < size; ++column) values.push_back(10 * row + column + offset);
  }
  return Tensor::of({1, size, size, 1}, values);
}

TEST_CASE("the RoI pooling methods match hand-computed values") {
  const std::vector<Roi> rois{{0, {1, 1, 3, 3}}};
  check_close(roi_align(make_ramp(5), 1, rois, {4}).values(),
              {8.25, 8.75, 9.25, 9.75, 13.25, 13.75, 14.25, 14.75, 18.25, 18.75, 19.25, 19.75,
               23.25, 23.75, 24.25, 24.75});
  check_close(roi_align(make_ramp(5), 1, rois, {2, RoiMethod::unaligned, 2}).values(),
              {16.5, 17.5, 26.5, 27.5});
  check_close(roi_align(make_ramp(5), 1, rois, {2, RoiMethod::corners}).values(), {11, 12, 21, 22});
  check_close(roi_pool(make_ramp(5), 1, rois, 2).values(), {22, 23, 32, 33});
  check_close(roi_align(make_ramp(5), 1, {{0, {20, 20, 30, 30}}}, {1}).values(), {0});
}

TEST_CASE("pyramid ROIAlign assigns levels by size and keeps the RoIs' order") {
  const LevelMapper nearest;
  const LevelMapper down{.rounding = LevelMapper::Rounding::down};
  CHECK(nearest.get_level({0, 0, 160, 160}, 2, 5) == 4);  // 224 / sqrt(2) is 158.4.
  CHECK(nearest.get_level({0, 0, 157, 157}, 2, 5) == 3);
  CHECK(down.get_level({0, 0, 223, 223}, 2, 5) == 3);
  CHECK(down.get_level({0, 0, 224, 224}, 2, 5) == 4);
  CHECK(down.get_level({}, 2, 5) == 2);
  const Pyramid pyramid{{make_ramp(32), make_ramp(16, 1000)}};
  check_close(
      pyramid_roi_align(pyramid, {{0, {0, 0, 120, 120}}, {0, {0, 0, 12, 12}}}, {1}).values(),
      {1077, 11});
}

TEST_CASE("a mini-mask gives the same target as the full mask") {
  // The left half of the box (10, 20, 18, 24) is foreground.
  Mask full{{10, 20, 18, 24}, {8, 4}};
  for (int i = 0; i < 32; ++i) full.values.push_back(i % 8 < 4 ? 1 : 0);
  const Mask mini{full.frame, {4, 2}, {1, 1, 0, 0, 1, 1, 0, 0}};
  for (const Mask& mask : {full, mini}) {
    // Samples fall at x = 8, 12, 16 and y = 18, 22, 26.
    check_close(crop_mask(mask, {50, 50}, {6, 16, 18, 28}, {3}), {0, 0, 0, 0, 1, 0, 0, 0, 0});
    // On the edge between foreground and background.
    check_close(crop_mask(mask, {50, 50}, {13, 21, 15, 23}, {1}), {0.5});
  }
}

TEST_CASE("an invalid shape is an error that names the op and the values") {
  const Tensor image = Tensor::zeros({1, 4, 4, 3});
  const Tensor row = Tensor::zeros({2});
  CHECK_ERROR(image + row, "add: shapes [1, 4, 4, 3] and [2] do not broadcast");
  CHECK_ERROR(row * row.to(DType::float64), "multiply: float32 and float64 are mixed");
  CHECK_ERROR(row + Tensor(), "add: an operand is undefined");
  CHECK_ERROR(conv2d(image, Tensor::zeros({3, 3, 2, 8}), {}),
              "conv2d: input [1, 4, 4, 3] has 3 channels");
  CHECK_ERROR(conv2d(image, Tensor::zeros({5, 5, 3, 8}), {}),
              "conv2d: input [1, 4, 4, 3] is smaller");
  CHECK_ERROR(conv2d(image, Tensor::zeros({1, 1, 3, 8}), row), "the bias is [2]");
  CHECK_ERROR(conv2d(image, Tensor::zeros({1, 1, 3, 8}), {}, {.stride = 0}), "stride 0 x 0");
  CHECK_ERROR(matmul(image, image), "matmul: cannot multiply [1, 4, 4, 3]");
  CHECK_ERROR(batch_norm(image, row, row), "batch_norm: input");
  CHECK_ERROR(reshape(image, {5, -1}), "[1, 4, 4, 3] cannot become [5, -1]");
  CHECK_ERROR(permute(image, {0, 1, 1, 2}), "permute: [0, 1, 1, 2]");
  CHECK_ERROR(slice(row, 0, 1, 3), "slice: [1, 3)");
  CHECK_ERROR(index_select(row, 0, {2}), "index 2");
  CHECK_ERROR(cross_entropy(Tensor::zeros({1, 2}), {2}), "label 2");
  CHECK_ERROR(max_pool2d(image, {.kernel = 5}), "max_pool2d: input");
  CHECK_ERROR(roi_align(image, 1, {{1, {}}}), "image 1 of a batch of 1");
  CHECK_ERROR(roi_align(image, 1, {{0, {NAN, 0, 1, 1}}}), "out of range");
}

TEST_CASE("files hold weights in PyTorch's layout") {
  Random random(1);
  Conv2d conv({.inputs = 2, .outputs = 1, .kernel = 2, .padding = 0, .bias = false}, random);
  Linear flat({{2, 2, 2}, 1}, random);
  // Ordered by channel, row and column. The input is 1 at channel 1 of row 0, column 1.
  const std::vector<double> weights{0, 1, 2, 3, 4, 5, 6, 7};
  const Tensor x = Tensor::of({1, 2, 2, 2}, {0, 0, 0, 1, 0, 0, 0, 0});
  conv.load_state({{"weight", Tensor::of({1, 2, 2, 2}, weights)}});
  flat.load_state({{"weight", Tensor::of({1, 8}, weights)}, {"bias", Tensor::zeros({1})}});
  CHECK(conv(x).item() == 5);
  CHECK(flat(x).item() == 5);
  CHECK(flat.state().at("weight").values() == weights);
  CHECK_ERROR(conv.load_state({}), "the weight weight is missing");
  CHECK_ERROR(conv.load_state({{"weight", Tensor::zeros({8})}}),
              "has shape [8], expected [1, 2, 2, 2]");
}

}  // namespace
}  // namespace falconet
