#include "falconet/core/structures/grasp.h"

#include "falconet/core/base/random.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using doctest::Approx;

TEST_CASE("grasp angles wrap at 180 degrees") {
  CHECK(wrap_angle(-10) == 170);
  CHECK(wrap_angle(540) == 0);
  CHECK(wrap_angle(-1e-20) == 0);
  CHECK(compute_angle_difference(175, 5) == 10);
  CHECK(compute_angle_difference(0, 90) == 90);
  CHECK(compute_angle_difference(to_degrees(1.57), to_degrees(-1.57)) ==
        Approx(0.09125).epsilon(1e-4));
}

TEST_CASE("positive grasp angles rotate clockwise on screen") {
  const auto [a, b, c, d] = get_corners({10, 20, 4, 2, 90});  // The opening axis points down.
  CHECK((a.x == Approx(11) && a.y == Approx(18) && b.x == Approx(11) && b.y == Approx(22)));
  CHECK((c.x == Approx(9) && c.y == Approx(22) && d.x == Approx(9) && d.y == Approx(18)));
}

TEST_CASE("rotated IoU matches known values") {
  const Grasp square{0, 0, 2, 2, 0};
  const Grasp rotated{46.83, 44.03, 3.9, 1.63, 37};
  CHECK(iou(square, square) == 1);
  CHECK(iou(rotated, rotated) == Approx(1).epsilon(1e-14));
  CHECK(iou(square, {0, 2, 2, 2, 0}) == 0);
  CHECK(iou(square, {1, 0, 2, 2, 0}) == Approx(1.0 / 3));
  CHECK(iou(square, {0, 0, 2, 2, 45}) == Approx(std::sqrt(0.5)));  // An octagon.
  CHECK(iou(Grasp{46.83, 44.03, 3.9, 1.63, 0}, {46.83, 44.03, 1.63, 3.9, to_degrees(1.45)}) ==
        Approx(0.854834).epsilon(1e-6));
  for (const Grasp& invalid : {Grasp{0, 0, 0, 2, 0}, Grasp{0, 0, -2, -2, 0}, Grasp{NAN, 0, 2, 2, 0},
                               Grasp{0, 0, 1e300, 1e300, 0}, Grasp{0, 0, 2, 2, INFINITY}}) {
    CHECK(iou(square, invalid) == 0);
    CHECK(iou(invalid, invalid) == 0);
  }
}

TEST_CASE("rotated IoU is symmetric and matches a rasterized estimate") {
  const auto contains = [](const Grasp& g, double x, double y) {
    const double relative_angle = std::atan2(y - g.y, x - g.x) - to_radians(g.angle);
    const double radius = std::hypot(x - g.x, y - g.y);
    return std::abs(radius * std::cos(relative_angle)) < g.w / 2 &&
           std::abs(radius * std::sin(relative_angle)) < g.h / 2;
  };
  Random random(1);
  const auto sample_grasp = [&] {
    return Grasp{random.uniform(-2, 2), random.uniform(-2, 2), random.uniform(2, 8),
                 random.uniform(2, 8), random.uniform(0, 180)};
  };
  for (int trial = 0; trial < 30; ++trial) {
    const Grasp a = sample_grasp();
    const Grasp b = sample_grasp();
    double intersection_count = 0;
    double union_count = 0;
    for (int row = -80; row <= 80; ++row) {
      for (int column = -80; column <= 80; ++column) {
        const double x = column / 10.0, y = row / 10.0;
        intersection_count += contains(a, x, y) && contains(b, x, y);
        union_count += contains(a, x, y) || contains(b, x, y);
      }
    }
    CHECK(std::abs(iou(a, b) - intersection_count / union_count) < 0.01);
    CHECK(iou(a, b) == Approx(iou(b, a)).epsilon(1e-12));
    CHECK(iou(a, {a.x, a.y, a.h, a.w, a.angle + 90}) == Approx(1).epsilon(1e-12));
  }
}

}  // namespace
}  // namespace falconet
