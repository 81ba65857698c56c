#include "falconet/layers/ops.h"
#include "falconet/models/grasp/grasp_net.h"
#include "falconet/models/grasp/voting.h"
#include "falconet/train/inference/detector.h"
#include "falconet/train/optim/optimizer.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

std::vector<GraspTarget> assign(const GraspGrid& grid, const std::vector<Grasp>& gt_grasps,
                                const GraspTargetOptions& options) {
  return assign_grasp_targets(grid, gt_grasps, std::vector<double>(5 * grid.prior_count()), options)
      .rectangles;
}

TEST_CASE("grasp deltas match hand-computed values, and decode inverts encode") {
  const GraspGrid grid{{2, 3}, 6, 16};
  const GraspDeltas deltas = grid.encode(grid.get_prior_index(1, 2, 0), {44, 16, 64, 32, 170});
  check_close({deltas.begin(), deltas.end()}, {0.25, -0.5, std::log(2), 0, -1.0 / 3});
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Grasp g{random.uniform(0, 48), random.uniform(0, 32), random.uniform(2, 90),
                  random.uniform(2, 90), random.uniform(0, 180)};
    const Index slot = random.below(grid.prior_count());
    const Grasp decoded = grid.decode(slot, grid.encode(slot, g, random.uniform(-9, 9)));
    check_close({decoded.x, decoded.y, decoded.w, decoded.h, decoded.angle},
                {g.x, g.y, g.w, g.h, g.angle}, 1e-9);
  }
}

TEST_CASE("the confidence targets match hand-computed values") {
  const Grasp ground_truth{0, 0, 4, 2, 0};
  const Grasp across{0, 0, 4, 2, 90};  // IoU 1/3.
  CHECK(compute_confidence_target(ground_truth, ground_truth, ConfidenceTarget::blend) ==
        doctest::Approx(1));
  CHECK(compute_confidence_target(across, ground_truth, ConfidenceTarget::blend) ==
        doctest::Approx(1.0 / 9));
  CHECK(compute_confidence_target({50, 0, 4, 2, 150}, ground_truth, ConfidenceTarget::blend) ==
        doctest::Approx(4.0 / 9));
  CHECK(compute_confidence_target(across, ground_truth, ConfidenceTarget::iou) ==
        doctest::Approx(1.0 / 3));
  CHECK(compute_confidence_target(across, ground_truth, ConfidenceTarget::one) == 1);
  CHECK(compute_confidence_target(across, ground_truth, ConfidenceTarget::success) == 0);
  CHECK(compute_confidence_target({2, 0, 4, 2, 0}, ground_truth, ConfidenceTarget::success) ==
        doctest::Approx(8.0 / 15));
}

TEST_CASE("a grasp is assigned to the cells and anchors within the center radius") {
  const GraspGrid grid{{3, 3}, 6, 16};
  const auto slots = [&](const Grasp& ground_truth, double reach) {
    std::vector<Index> all;
    for (const GraspTarget& target :
         assign(grid, {ground_truth}, {.head = GraspHead::anchors, .center_radius = reach}))
      all.push_back(target.prior_index);
    std::ranges::sort(all);
    return all;
  };
  CHECK(slots({20, 16, 9, 9, 58}, 0.5) == std::vector{grid.get_prior_index(1, 1, 2)});
  CHECK(slots({20, 20, 9, 9, 165}, 0.5) ==
        std::vector{grid.get_prior_index(1, 1, 0), grid.get_prior_index(1, 1, 5)});
  CHECK(slots({20, 28, 9, 9, 0}, 1) ==
        std::vector{grid.get_prior_index(1, 0, 0), grid.get_prior_index(1, 1, 0),
                    grid.get_prior_index(2, 0, 0), grid.get_prior_index(2, 1, 0)});
  CHECK(slots({48, 48, 9, 9, 0}, 0.5) ==
        std::vector{grid.get_prior_index(2, 2, 0)});  // On the far edge.
}

TEST_CASE(
    "grasps at 0 and 90 degrees on one center train to either angle, in any order, and never to "
    "45") {
  Random random(1);
  const Tensor pixels = Tensor::normal({1, 64, 64, 3}, 1, random);
  const Grasp horizontal{28, 28, 30, 12, 0};
  const Grasp vertical{28, 28, 30, 12, 90};
  for (const GraspHead head : {GraspHead::direct, GraspHead::anchors}) {
    const auto train_and_predict = [&](const std::vector<Grasp>& gt_grasps) {
      Random weights(2);
      GraspNet net({.trunk = {.name = "light", .norm = NormKind::group, .width = 0.25},
                    .width = 32,
                    .targets = {.head = head}},
                   {Stream::rgb}, weights);
      const Batch batch{pixels, {{.size = {64, 64}, .grasps = gt_grasps}}};
      Optimizer optimizer(net.parameters(), {});
      for (int step = 0; step < 80; ++step) {
        Sampling sampling(weights);
        net.loss(batch, sampling).total().backward();
        optimizer.step(0.01);
      }
      return *net.detect(batch).front().front().grasp;
    };
    const Grasp best = train_and_predict({horizontal, vertical});
    CHECK(best == train_and_predict({vertical, horizontal}));
    CHECK(std::min(compute_angle_difference(best, horizontal),
                   compute_angle_difference(best, vertical)) < 10);
    CHECK(std::max(iou(best, horizontal), iou(best, vertical)) > 0.5);
  }
}

TEST_CASE("two grasps that agree outvote a single higher-scoring one") {
  const Tensor grasps = Tensor::of({3, 5}, {0, 0, 9, 9, 90, 0, 0, 9, 9, 0, 0, 0, 9, 9, 0});
  check_close(rescore_by_votes(grasps, Tensor::of({3}, {0.6, 0.5, 0.5}), 8).values(),
              {0.6 * 0.216 / 0.25, 0.6, 0.6});
}

TEST_CASE("a flip transforms pixels and grasps consistently, and negates normals") {
  const Tensor pixels = Tensor::of({1, 1, 2, 6}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  const Flip flip{.horizontal = true};
  const double zero = (1 - 2 * 0.485) / 0.229;
  check_close(flip.apply_to_pixels(pixels, std::array{Stream::rgb, Stream::normals}).values(),
              {7, 8, 9, zero - 10, 11, 12, 1, 2, 3, zero - 4, 5, 6});
  check_close(
      flip.apply_to_grasps(Tensor::of({1, 5}, {0.5, 0.25, 3, 4, 30}), Tensor::from_indices({2, 1}))
          .values(),
      {1.5, 0.25, 3, 4, 150});
}

TEST_CASE("the paper's network has its stated shapes") {
  const Detector detector({{"model", "grasp"}, {"preset", "paper"}}, {make_grasp_category()});
  const auto& net = dynamic_cast<const GraspNet&>(detector.model());
  CHECK(detector.blueprint().preprocessing.image_size == 320);
  const NoGrad no_grad;
  const Tensor features = net.extract_features(Tensor::zeros({0, 320, 320, 9}));
  CHECK(features.shape() == Shape{0, 20, 20, 3072});
  CHECK(net.apply_head(features).shape() == Shape{0, 20, 20, 12});
}

TEST_CASE("a batch with no grasps trains as background") {
  Random random(1);
  const GraspNet net({.trunk = {.name = "light", .width = 0.25}, .width = 8, .ranking_weight = 1},
                     {Stream::rgb, Stream::depth}, random);
  Sampling sampling(random);
  const Losses losses =
      net.loss({Tensor::normal({1, 32, 32, 6}, 1, random), {{.size = {32, 32}}}}, sampling);
  losses.total().backward();
  CHECK(losses.total().item() == losses.terms[0].value.item());
  for (const auto& entry : net.gradients()) CHECK(std::isfinite(sum(entry.second).item()));
}

}  // namespace
}  // namespace falconet
