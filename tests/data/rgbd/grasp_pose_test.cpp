#include "falconet/data/rgbd/grasp_pose.h"

#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

constexpr Camera kPinholeCamera{.fx = 100, .fy = 100, .cx = 49.5, .cy = 49.5, .depth_unit = 0.001};

void check_vector_near(const Vector3& actual, const Vector3& expected, double tolerance = 1e-9) {
  CAPTURE(fmt::format("{} {} {}", actual[0], actual[1], actual[2]));
  CHECK(std::hypot(actual[0] - expected[0], actual[1] - expected[1], actual[2] - expected[2]) <
        tolerance);
}

TEST_CASE("grasp_pose on a horizontal table equals the analytic pose") {
  // A bar at 500 mm, with one missing depth value, on a table at 600 mm.
  DepthMap depth =
      make_depth_map({100, 100}, [](int, int y) { return std::abs(y - 50) < 5 ? 500 : 600; });
  depth.values[50 * 100 + 70] = 0;
  const Grasp grasp{70, 50, 20, 8, 90};
  const GraspPose pose = compute_grasp_pose(grasp, depth, kPinholeCamera).value();
  check_vector_near(pose.position, {0.1, 0, 0.5});
  check_vector_near(pose.approach, {0, 0, 1});
  check_vector_near(pose.closing_axis, {0, 1, 0});
  CHECK(pose.opening == doctest::Approx(0.1));

  Camera overhead = kPinholeCamera;  // Looking down from 2 m.
  overhead.camera_to_robot = Matrix4{{{0, 1, 0, 1}, {1, 0, 0, 0}, {0, 0, -1, 2}, {0, 0, 0, 1}}};
  const GraspPose robot_pose = compute_grasp_pose(grasp, depth, overhead).value();
  check_vector_near(robot_pose.position, {1, 0.1, 1.5});
  check_vector_near(robot_pose.approach, {0, 0, -1});
  check_vector_near(robot_pose.closing_axis, {1, 0, 0});

  CHECK_FALSE(compute_grasp_pose(grasp, make_constant_depth({100, 100}, 0), kPinholeCamera));
  CHECK_FALSE(compute_grasp_pose({1e100, 50, 20, 8, 0}, depth, kPinholeCamera));
}

TEST_CASE("the approach vector of grasp_pose is normal to a tilted table") {
  // The plane 0.6 y + 0.8 z = 800 mm. The jaws' rays, y = -0.1 z and 0.1 z, meet it 0.25141 m
  // apart.
  const DepthMap depth =
      make_depth_map({100, 100}, [](int, int y) { return 800 / (0.006 * (y - 49.5) + 0.8); });
  const GraspPose pose = compute_grasp_pose({50.5, 50, 20, 8, 90}, depth, kPinholeCamera).value();
  check_vector_near(pose.approach, {0, 0.6, 0.8}, 1e-5);
  // The median depth is that of a pixel half a row from the center, which is 0.4 % nearer.
  CHECK(pose.opening == doctest::Approx(0.25141 * 800 / 803).epsilon(1e-4));
  check_vector_near(pose.closing_axis, {0, 0.8, -0.6}, 0.004);
}

TEST_CASE("read_camera parses a camera file and rejects invalid values") {
  const TemporaryDirectory directory;
  const auto read_with_keys = [&](const std::string& extra_keys) {
    return read_camera(
        directory.write("c.json", R"({"fx":500,"fy":510,"cx":320,"cy":240)" + extra_keys + "}"));
  };
  const std::string unit_key = R"(,"depth_unit":0.001)";
  const auto make_transform_keys = [&](const std::string& rows) {
    return unit_key + R"(,"camera_to_robot":)" + rows;
  };
  const Camera camera = read_with_keys(
      make_transform_keys(R"([[1,0,0,3],[0,1,0,0],[0,0,1,0],[0,0,0,1]],"max_opening":0.085)"));
  CHECK((camera.fy == 510 && camera.max_opening == 0.085 &&
         camera.camera_to_robot.value()[0][3] == 3));
  CHECK_ERROR(read_with_keys(""), "c.json: has no \"depth_unit\"");
  CHECK_ERROR(read_with_keys(unit_key + R"(,"max_openning":1)"), "unknown key");
  CHECK_ERROR(read_with_keys(unit_key + R"(,"max_opening":85)"), "in meters");
  CHECK_ERROR(read_with_keys(make_transform_keys("[1,2,3,4]")), "four rows");
  CHECK_ERROR(read_with_keys(make_transform_keys("[[1,0,0,0],[0,1,0,0],[0,0,1,0],[3,0,0,1]]")),
              "transposed");
  CHECK_ERROR(read_with_keys(make_transform_keys("[[2,0,0,0],[0,1,0,0],[0,0,1,0],[0,0,0,1]]")),
              "not rigid");
}

}  // namespace
}  // namespace falconet
