#include "falconet/layers/detection/rpn.h"
#include "falconet/layers/detection/slot_grid.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;
using Kind = Match::Kind;

Box make_random_box(Random& random) {
  const Point corner{random.uniform(0, 50), random.uniform(0, 50)};
  return {corner.x, corner.y, corner.x + random.uniform(2, 40), corner.y + random.uniform(2, 40)};
}

std::vector<double> to_values(const Box& box) { return {box.x1, box.y1, box.x2, box.y2}; }

TEST_CASE("anchors are ordered by row, column and anchor") {
  const std::vector<double> sides{10};
  const std::vector<double> ratios{0.25, 1};
  const auto centered = make_anchors({2, 3}, {32, 48}, sides, ratios, AnchorPlacement::centre);
  REQUIRE(centered.size() == 12);
  CHECK(centered[0] == Box{-2, 5.5, 18, 10.5});
  CHECK(centered[3] == Box{19, 3, 29, 13});
  CHECK(centered[7] == Box{3, 19, 13, 29});
  CHECK(make_anchors({2, 3}, {32, 48}, sides, ratios, AnchorPlacement::corner)[2] ==
        Box{6, -2, 26, 2});
}

TEST_CASE("BoxCoder matches hand-computed values, and decode inverts encode") {
  const BoxCoder coder{0.1, 0.2};
  const Deltas deltas = coder.encode({0, 0, 10, 20}, {0, 2, 20, 22});
  check_close({deltas.begin(), deltas.end()}, {5, 1, std::log(2) / 0.2, 0});
  CHECK(coder.decode({0, 0, 16, 16}, {0, 0, 1e4, -1e4}) == Box{-492, 8, 508, 8});
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Box reference = make_random_box(random);
    const Box box = make_random_box(random);
    check_close(to_values(coder.decode(reference, coder.encode(reference, box))), to_values(box),
                1e-12);
  }
}

TEST_CASE("the matcher applies its thresholds, low-quality matches and crowds") {
  const std::vector<Object> objects{
      {.box = {0, 0, 10, 10}}, {.box = {50, 0, 60, 10}}, {.box = {100, 0, 200, 10}, .crowd = true}};
  // IoU 0.7, 0.5 and 0.2 with the first; 0.2 with the second; the crowd itself; nothing.
  const std::vector<Box> boxes{{0, 0, 7, 10},   {0, 0, 5, 10},     {0, 0, 2, 10},
                               {50, 0, 52, 10}, {100, 0, 200, 10}, {30, 0, 40, 10}};
  const auto kinds = [&](const MatcherOptions& options) {
    std::vector<Kind> all;
    for (const Match& m : match(boxes, objects, options)) all.push_back(m.kind);
    return all;
  };
  using enum Match::Kind;
  CHECK(kinds({0.7, 0.3, true}) ==
        std::vector{positive, ignored, negative, positive, ignored, negative});
  CHECK(kinds({0.5, 0.5, false}) ==
        std::vector{positive, positive, negative, negative, ignored, negative});
  CHECK(match(boxes, objects, {0.7, 0.3, true})[3].object == 1);
  CHECK(match(boxes, {}, {0.7, 0.3, true})[0].kind == negative);
}

TEST_CASE("the sampler limits positives, and fills with negatives or keeps the ratio") {
  Random random(1);
  const auto counts = [&](int positives, const SamplerOptions& options) {
    std::vector<Match> matches(positives, {Kind::positive});
    matches.resize(100, {Kind::negative});
    matches.resize(200, {Kind::ignored});
    const SampledIndices sampled = sample(matches, options, random);
    for (const Index i : sampled.positives) CHECK(matches[i].kind == Kind::positive);
    for (const Index i : sampled.negatives) CHECK(matches[i].kind == Kind::negative);
    return std::pair<int, int>(sampled.positives.size(), sampled.negatives.size());
  };
  CHECK(counts(50, {16, 0.25}) == std::pair(4, 12));
  CHECK(counts(2, {16, 0.25}) == std::pair(2, 14));
  CHECK(counts(2, {30, 1.0 / 3, true}) == std::pair(2, 4));
  CHECK(counts(0, {30, 1.0 / 3, true}) == std::pair(0, 30));
}

TEST_CASE("NMS keeps exactly the boxes that no higher-scoring kept box of their group overlaps") {
  Random random(1);
  std::vector<ScoredBox> boxes(200);
  for (ScoredBox& box : boxes)
    box = {make_random_box(random), random.uniform(), static_cast<int>(random.below(2))};
  const std::vector<ScoredBox> kept = non_max_suppression(boxes, {.iou = 0.3});
  CHECK(std::ranges::is_sorted(kept, std::greater(), &ScoredBox::score));
  for (const ScoredBox& box : boxes) {
    const bool covered = std::ranges::any_of(kept, [&](const ScoredBox& other) {
      return other.group == box.group && other.score > box.score && iou(other.box, box.box) > 0.3;
    });
    CHECK(covered == (std::ranges::count(kept, box.score, &ScoredBox::score) == 0));
  }
  CHECK(non_max_suppression(boxes, {.iou = 0.3, .keep = 5}).size() == 5);
}

TEST_CASE("box voting moves a kept box toward the overlapping boxes of its group") {
  // The second has an IoU of 0.8 with the first. The others are too far, and of another group.
  const std::vector<ScoredBox> boxes{{{0, 0, 10, 10}, 1},
                                     {{2, 0, 10, 10}, 0.5},
                                     {{6, 0, 10, 10}, 0.4},
                                     {{1, 0, 10, 10}, 0.3, 1},
                                     {{50, 0, 50, 9}, 0.2}};
  const std::vector<ScoredBox> kept = non_max_suppression(boxes, {.iou = 0.3, .voting = true});
  REQUIRE(kept.size() == 3);
  const auto [x1, y1, x2, y2] = kept[0].box;
  check_close({x1, y1, x2, y2}, {2 * 0.075 / (0.5 + 0.075), 0, 10, 10});
  CHECK(kept[1].box.x1 == doctest::Approx(1));
  CHECK(kept[2].box == boxes[4].box);  // With no area, it has no votes.
}

TEST_CASE("box voting gives the same result for many kept boxes as for each alone") {
  Random random(1);
  std::vector<Box> list(800);
  for (Box& box : list) box = make_random_box(random);
  const Tensor boxes = to_tensor(list);
  const Tensor scores = Tensor::uniform({800}, 0, 1, random, DType::float64);
  const Tensor groups = remainder(arange(800), 2);
  const Tensor voted = vote_boxes(boxes, scores, groups, arange(701));
  for (const Index i : {0, 350, 700})
    check_close(select(voted, 0, i).values(),
                vote_boxes(boxes, scores, groups, Tensor::from_indices({i})).values(), 1e-12);
}

TEST_CASE("the RPN's sparse loss has the value and the gradient of the dense one") {
  Random random(1);
  Rpn rpn({.channels = 5, .anchor_sizes = {16}, .sampler = {.count = 12}}, 3, 1, random);
  rpn.convert_to(DType::float64);
  const Tensor map = Tensor::normal({2, 4, 5, 3}, 100, random, DType::float64).with_grad();
  const Sample sample{.size = {40, 32}, .objects = {{.box = {0, 0, 15, 14}}}};
  const Batch batch{Tensor::zeros({2, 32, 40, 3}), {sample, sample}};
  const SampledAnchors sampled =
      rpn.sample_anchors({map}, rpn.anchors({map}, batch), batch, random);
  const Tensor sparse = rpn.loss({map}, sampled).objectness;
  sparse.backward();
  const std::vector<double> sparse_gradient = map.grad().values();
  map.clear_grad();

  const std::vector<Parameter> p = rpn.parameters();
  const Tensor logits =
      conv2d(relu(conv2d(map, p[0].value, p[1].value, {.padding = 1})), p[2].value, p[3].value);
  std::vector<Index> indices;
  std::vector<double> targets(sampled.positive_count(), 1);
  indices.reserve(sampled.cells.size());
  for (const LevelCell& c : sampled.cells)
    indices.push_back(((c.image * 4 + c.row) * 5 + c.column) * 3 +
                      sampled.indices_in_cell[indices.size()]);
  targets.resize(indices.size(), 0);
  const Tensor dense = mean(binary_cross_entropy(index_select(reshape(logits, {-1}), 0, indices),
                                                 Tensor::of({24}, targets, DType::float64)));
  dense.backward();
  CHECK(sparse.item() == doctest::Approx(dense.item()).epsilon(1e-12));
  check_close(sparse_gradient, map.grad().values(), 1e-14);
}

TEST_CASE("rotated NMS keeps crossing grasps and suppresses near-duplicates") {
  const Tensor grasps =
      Tensor::of({4, 5}, {0, 0, 10, 2, 47, 0, 0, 10, 2, 135, 0, 0, 10, 2, 45, 50, 0, 10, 2, 0});
  const Tensor scores = Tensor::of({4}, {0.8, 0.7, 0.9, NAN});
  CHECK(rotated_nms(grasps, scores, {0.3, 10}).indices() == std::vector<Index>{2, 1});
  CHECK(rotated_nms(grasps, scores, {0.3, 1}).indices() == std::vector<Index>{2});
}

TEST_CASE("select_anchors and SlotGrid::locate agree with their scalar forms") {
  const std::vector<double> sizes{10, 25};
  const std::vector<double> ratios{0.5, 1, 2};
  for (const AnchorPlacement placement : {AnchorPlacement::centre, AnchorPlacement::corner}) {
    const std::vector<Box> expected = make_anchors({2, 3}, {32, 50}, sizes, ratios, placement);
    const Tensor anchors =
        select_anchors(arange(36), Tensor::from_indices({3, 2}), Tensor::from_indices({50, 32}),
                       make_cell_anchors(sizes, ratios, placement), placement);
    CHECK((to_boxes(anchors) == expected));
  }
  const SlotGrid grid({{{3, 4}, 8}, {{2, 2}, 16}, {{1, 1}, 32}}, 2);
  const PriorLocations priors = grid.locate_all();
  REQUIRE(priors.levels.count() == grid.size());
  for (Index i = 0; i < grid.size(); ++i) {
    CHECK(priors.levels.indices()[i] == grid[i].level);
    CHECK(priors.indices_in_cell.indices()[i] == grid[i].index_in_cell);
    check_close(select(priors.centers, 0, i).values(), {grid[i].centre().x, grid[i].centre().y});
  }
}

}  // namespace
}  // namespace falconet
