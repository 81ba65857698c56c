#include "falconet/models/yolo/yolo.h"

#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

SlotGrid make_grid(Index size, Index slots) {
  return {{{size / 8, 8}, {size / 16, 16}, {size / 32, 32}}, slots};
}

YoloTargets assign(const SlotGrid& grid, const std::vector<Object>& objects,
                   const YoloTargetOptions& options = {}) {
  return assign_yolo_targets(grid, objects, std::vector<Box>(grid.size()), options);
}

std::vector<double> compute_loss_terms(const Tensor& raw, const Sample& sample, Index slots) {
  Sampling sampling(Random(0));
  const Losses losses =
      compute_yolo_loss({make_grid(sample.size.width, slots), raw}, {{}, {sample}}, {}, sampling);
  if (raw.requires_grad()) losses.total().backward();
  return {losses.terms[0].value.item(), losses.terms[1].value.item(), losses.terms[2].value.item()};
}

TEST_CASE("YOLO's assignment and decoding match hand-computed values") {
  const Box box{100, 100, 140, 160};
  const SlotGrid grid = make_grid(416, 3);
  const YoloTargets targets = assign(grid, {{.box = box}});
  REQUIRE(targets.positives.size() == 3);
  const Index first = targets.positives[0].prior_index;
  CHECK((grid[first].stride == 16 && grid[first].column == 7 && grid[first].row == 8));
  CHECK(compute_box_loss_weight(box, {416, 416}) == doctest::Approx(1.98613).epsilon(1e-5));

  const Tensor raw = Tensor::zeros({1, grid.size(), 6});
  slice(slice(raw, 1, first, first + 1), 2, 0, 4)
      .copy_from(log(Tensor::of({4}, {1.25, 2.25, 1.25, 1.5})));
  const Box decoded = to_boxes(decode_yolo_boxes(
      grid.locate_all(), select(YoloOutputs(grid, raw).log_distances, 0, 0)))[first];
  check_close({decoded.x1, decoded.y1, decoded.x2, decoded.y2}, {100, 100, 140, 160});
}

TEST_CASE("levels split at sizes 30 and 90, and a center on the far edge is in the last cell") {
  const SlotGrid grid = make_grid(128, 1);
  for (const auto& [size, stride] : {std::pair(30, 8), {31, 16}, {90, 16}, {91, 32}}) {
    const Box box{128 - size / 2.0, 128 - size / 2.0, 128 + size / 2.0, 128 + size / 2.0};
    const GridSlot slot = grid[assign(grid, {{.box = box}}).positives.at(0).prior_index];
    CHECK((slot.stride == stride && slot.row == 128 / stride - 1 && slot.column == slot.row));
  }
  CHECK(assign(grid, {{.box = {0, 0, 33, 33}}}, {.scale_overlap = 1.2}).positives.size() == 2);
}

TEST_CASE("a cell's first object takes all its priors, and each later object takes one") {
  const auto get_assigned_objects = [](size_t count) {
    std::vector<int> list;
    for (const auto& positive :
         assign(make_grid(32, 3), std::vector<Object>(count, {.box = {1, 1, 5, 5}})).positives)
      list.push_back(positive.object);
    return list;
  };
  CHECK(get_assigned_objects(1) == std::vector{0, 0, 0});
  CHECK(get_assigned_objects(2) == std::vector{0, 1, 0});
  CHECK(get_assigned_objects(4) == std::vector{3, 1, 2});
}

TEST_CASE("center sampling adds the cells inside the box") {
  // Centres at x = 4, 12 and 20 are inside; those at y = 4 and 20 are not.
  CHECK(assign(make_grid(32, 1), {{.box = {0, 8, 24, 16}}}, {.center_radius = 1.5})
            .positives.size() == 3);
}

TEST_CASE("a prior is ignored if it predicts an object of its own level, or lies in a crowd") {
  const SlotGrid grid = make_grid(32, 1);
  const std::vector<Object> objects{{.box = {0, 0, 10, 10}, .weight = 0.3},
                                    {.box = {24, 24, 32, 32}, .crowd = true}};
  std::vector<Box> predicted(grid.size());
  predicted[1] = predicted[16] = {0, 0, 10, 5};  // IoU 0.5, at strides 8 and 16.
  predicted[2] = {0, 0, 10, 4.9};
  const std::vector<double> weights = assign_yolo_targets(grid, objects, predicted, {}).weights;
  check_close({weights[0], weights[1], weights[2], weights[15], weights[16]}, {0.3, 0, 1, 0, 1});
}

TEST_CASE("YOLO's loss at zero outputs matches hand-computed values") {
  // The positive predicts (4, 4, 20, 20), which holds the object: GIoU = IoU = 1/4.
  const Sample sample{.size = {32, 32}, .objects = {{.box = {8, 8, 16, 16}, .weight = 0.5}}};
  const double ln2 = std::log(2);
  check_close(compute_loss_terms(Tensor::zeros({1, 21, 7}), sample, 1),
              {0.5 * (2 - 1.0 / 16) * 0.75, (20 + 0.5) * ln2 / 4, 0.5 * 2 * ln2});
}

TEST_CASE("extreme outputs and boxes give finite losses and gradients") {
  const Sample sample{.size = {32, 32},
                      .objects = {{.box = {8, 8, 16, 16}}, {.box = {20, 20, 20.01, 20.01}}}};
  for (const double value : {100, -100}) {
    const Tensor raw = Tensor::full({1, 63, 7}, value).with_grad();
    for (const double term : compute_loss_terms(raw, sample, 3)) CHECK(std::isfinite(term));
    CHECK(std::isfinite(sum(abs(raw.grad())).item()));
  }
}

TEST_CASE("Darknet-53 has its published size") {
  Random random(0);
  Index count = 0;
  for (const Parameter& parameter : make_trunk({.name = "darknet53"}, 5, random)->parameters())
    count += parameter.value.count();
  CHECK(count == 41'609'928 - 1'025'000);  // timm's, less its classifier.
}

}  // namespace
}  // namespace falconet
