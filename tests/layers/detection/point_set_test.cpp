#include "falconet/layers/detection/point_set.h"

#include <functional>

#include "falconet/layers/detection/contour.h"
#include "falconet/layers/detection/pose_anchors.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;
using enum ContourMatching;

constexpr double kNoTarget = -99;

std::vector<double> flatten(const std::vector<std::optional<Point>>& targets) {
  std::vector<double> values;
  for (const auto& target : targets) {
    const Point p = target.value_or(Point{kNoTarget, kNoTarget});
    values.insert(values.end(), {p.x, p.y});
  }
  return values;
}
std::vector<double> flatten(const Polygon& points) {
  return flatten(std::vector<std::optional<Point>>(points.begin(), points.end()));
}

Mask make_mask(ImageSize size, const std::function<bool(double, double)>& inside) {
  Mask mask{{0, 0, 1.0 * size.width, 1.0 * size.height}, size};
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) mask.values.push_back(inside(x + 0.5, y + 0.5) ? 1 : 0);
  }
  return mask;
}

/// By the crossing rule.
bool encloses(const Polygon& polygon, Point p) {
  bool inside = false;
  for (size_t i = 0, j = polygon.size() - 1; i < polygon.size(); j = i++) {
    const Point a = polygon[i];
    const Point b = polygon[j];
    if ((a.y > p.y) != (b.y > p.y) && p.x < a.x + (p.y - a.y) / (b.y - a.y) * (b.x - a.x))
      inside = !inside;
  }
  return inside;
}

double compute_iou(const Mask& mask, const Polygon& polygon) {
  const Mask filled =
      make_mask(mask.grid, [&](double x, double y) { return encloses(polygon, {x, y}); });
  double intersection = 0;
  double union_area = 0;
  for (size_t i = 0; i < mask.values.size(); ++i) {
    intersection += std::min(mask.values[i], filled.values[i]);
    union_area += std::max(mask.values[i], filled.values[i]);
  }
  return intersection / union_area;
}

/// assemble_polygons() in pixels, without repeated vertices.
Polygon assemble_polygon(const Polygon& anchor, const Polygon& regressed,
                         ContourMatching matching) {
  const Box box = get_bounding_box(anchor);
  const Tensor origin = to_tensor(Polygon{{box.x1, box.y1}});
  const Tensor size = to_tensor(Polygon{{box.width(), box.height()}});
  const Tensor fractions = unsqueeze((to_tensor(regressed) - origin) / size, 0);
  Polygon polygon = to_polygons(origin + assemble_polygons(fractions, matching) * size).front();
  polygon.erase(std::ranges::unique(polygon).begin(), polygon.end());
  return polygon;
}

// A U that opens upward: the notch spans x from 3 to 7 and reaches down to y = 6.
const Polygon kU{{1, 1}, {3, 1}, {3, 6}, {7, 6}, {7, 2}, {9, 2}, {9, 9}, {1, 9}};
// The corners and the middles of the sides.
const Polygon kAnchor = make_border_points({0, 0, 10, 10}, 8);

TEST_CASE("an anchor's points go clockwise from its top-left corner") {
  check_close(flatten(kAnchor), {0, 0, 5, 0, 10, 0, 10, 5, 10, 10, 5, 10, 0, 10, 0, 5});
  CHECK_ERROR(make_border_points({0, 0, 1, 1}, 6), "four sides");
}

TEST_CASE("nearest_point matching on a concave contour") {
  // (10, 5) is 4 from (7, 6) and from (9, 2), and (5, 10) is 5 from both lower corners: the first
  // wins.
  check_close(flatten(match_contour(kAnchor, kU, nearest_point)),
              {1, 1, 3, 1, 9, 2, 7, 6, 9, 9, 9, 9, 1, 9, 3, 6});
}

TEST_CASE("nearest_line matching on a concave contour") {
  check_close(flatten(match_contour(kAnchor, kU, nearest_line)),
              {1, 1, 3, 1, 9, 2, 9, 5, 9, 9, 5, 9, 1, 9, 1, 5});
}

TEST_CASE("corner projection reaches into a notch") {
  check_close(flatten(match_contour(kAnchor, kU, corner_projection)),
              {1, 1, 5, 6, 9, 2, 9, 5, 9, 9, 5, 9, 1, 9, 1, 5});
}

TEST_CASE("corner projection takes the nearest of several crossings of its own part") {
  // A C that opens to the right. The line x = 5 meets it at y = 1, 3, 7 and 9.
  const Polygon c{{1, 1}, {9, 1}, {9, 3}, {3, 3}, {3, 7}, {9, 7}, {9, 9}, {1, 9}};
  check_close(flatten(match_contour(kAnchor, c, corner_projection)),
              {1, 1, 5, 1, 9, 1, 3, 5, 9, 9, 5, 9, 1, 9, 1, 5});
  // The top part folds back over itself: x = 5 meets it at y = 4, 3 and 1.
  const Polygon hook{{1, 4}, {6, 4}, {6, 3}, {4.5, 3}, {4.5, 1}, {9, 1}, {9, 9}, {1, 9}};
  CHECK(match_contour(kAnchor, hook, corner_projection)[1] == Point{5, 1});
}

TEST_CASE("points without a projection are invalid, and are omitted from the polygon") {
  const Polygon narrow{{1, 1}, {4, 1}, {4, 9}, {1, 9}};
  check_close(flatten(match_contour(kAnchor, narrow, corner_projection)),
              {1, 1, kNoTarget, kNoTarget, 4, 1, 4, 5, 4, 9, kNoTarget, kNoTarget, 1, 9, 1, 5});
  // The right side's point has also drifted along its side, which is undone.
  const Polygon regressed{{1, 1}, {5, 7}, {4, 1}, {4, 6}, {4, 9}, {5, 3}, {1, 9}, {1, 5}};
  check_close(flatten(assemble_polygon(kAnchor, regressed, corner_projection)),
              {1, 1, 4, 1, 4, 5, 4, 9, 1, 9, 1, 5});
}

TEST_CASE("the ground-truth offsets reconstruct convex masks") {
  Random random(1);
  for (int trial = 0; trial < 10; ++trial) {
    const double a = random.uniform(25, 40);
    const double b = random.uniform(25, 40);
    const double shear = random.uniform(-0.3, 0.3);
    const double power = random.uniform(1.5, 4);
    const Mask mask = make_mask({112, 96}, [&](double x, double y) {
      return std::pow(std::abs(x - 56 + shear * (y - 48)) / a, power) +
                 std::pow(std::abs(y - 48) / b, power) <
             1;
    });
    const auto off = [&] { return random.uniform(0.9, 1.2); };
    const Polygon anchor =
        make_border_points({56 - a * off(), 48 - b * off(), 56 + a * off(), 48 + b * off()}, 36);
    for (const ContourMatching matching : {nearest_point, nearest_line, corner_projection}) {
      Polygon regressed;
      for (const auto& target : match_contour(anchor, trace_contour(mask), matching))
        regressed.push_back(target.value_or(Point{}));
      CHECK(compute_iou(mask, assemble_polygon(anchor, regressed, matching)) > 0.95);
    }
  }
}

TEST_CASE("trace_contour matches hand-computed values") {
  // Cells are 10 x 20 pixels. Between 0.75 and 0.25, the level is halfway; from 0.75 to 0, a third.
  const Mask soft{{100, 0, 120, 20}, {2, 1}, {0.75F, 0.25F}};
  check_close(flatten(trace_contour(soft)),
              {105, 10 - 20.0 / 3, 110, 10, 105, 10 + 20.0 / 3, 105 - 10.0 / 3, 10});
  CHECK(trace_contour({{0, 0, 2, 1}, {2, 1}, {0.4F, 0}}).empty());

  const auto ring = [](double x, double y) { return x > 4 && (x < 6 || x > 12 || y < 2 || y > 8); };
  const Polygon polygon = trace_contour(
      make_mask({14, 10}, [&](double x, double y) { return ring(x, y) || (x < 2 && y < 2); }));
  CHECK(compute_iou(make_mask({14, 10}, [](double x, double) { return x > 4; }), polygon) == 1);
}

TEST_CASE("a contour encloses exactly the cells of a random blob with no holes") {
  Random random(2);
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<std::pair<double, double>> rows(9);  // Each crosses the middle column.
    for (auto& row : rows) row = {random.uniform(-1, 6), random.uniform(7, 14)};
    const Mask mask = make_mask({13, 9}, [&](double x, double y) {
      return x > rows[static_cast<int>(y)].first && x < rows[static_cast<int>(y)].second;
    });
    CHECK(compute_iou(mask, trace_contour(mask)) == 1);
  }
}

TEST_CASE("k-means finds horizontal and vertical poses at any position and size") {
  const Keypoint missing{{99, 99}, Visibility::unlabeled};
  const std::vector<Pose> poses{{{{0, 0}}, {{0, 4}}, {{0, 10}}},
                                {{{7, 10}}, {{7, 22}}, {{7, 30}}},
                                {{{0, 3}}, {{1, 3}}, {{4, 3}}},
                                {{{10, 0}}, missing, {{50, 0}}},
                                {{{5, 5}}, missing, missing}};
  const std::vector<Polygon> means = cluster_poses(poses, 2, 3);
  check_close(flatten(means[0]), {0, -0.5, 0, 0, 0, 0.5});
  check_close(flatten(means[1]), {-0.5, 0, -0.25, 0, 0.5, 0});
}

TEST_CASE("pose anchors are scaled, rotated, tiled and matched by OKS") {
  const Tensor stick = Tensor::of({1, 2, 2}, {0, -0.5, 0, 0.5});
  const SlotGrid grid({{{1, 3}, 10}}, 2);
  const PoseAnchors anchors = make_pose_anchors(grid, stick, {.sizes = {2}, .rotations = {0, 90}});
  REQUIRE(anchors.levels.count() == 6);
  CHECK(anchors.sizes.values()[3] == 20);
  check_close(select(anchors.keypoints, 0, 3).values(), {25, 5, 5, 5});

  // OKS = exp(-d^2 / 100). The upright anchors are 1, 9 and 19 away: 0.99, 0.44 and 0.03.
  const std::vector<double> oks_sigmas{0.5, 0.5};
  std::vector<Object> objects{{.pose = {{{6, -5}}, {{6, 15}}}, .area = 50}};
  const auto kinds = [&](int top_k) {
    std::string letters;
    for (const Match& match : match_poses(anchors, objects, oks_sigmas, {.top_k = top_k}))
      letters += "-?+"[static_cast<int>(match.kind)];
    return letters;
  };
  CHECK(kinds(1) == "+-?---");
  CHECK(kinds(2) == "+-+---");
  objects.push_back({.box = {20, 0, 30, 10}});  // No keypoints.
  CHECK(kinds(1) == "+-?-??");
}

}  // namespace
}  // namespace falconet
