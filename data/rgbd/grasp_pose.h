// Converts a grasp rectangle in the image to a 3D gripper pose.
#pragma once

#include <array>
#include <optional>

#include "falconet/core/structures/grasp.h"
#include "falconet/data/rgbd/camera.h"
#include "falconet/data/rgbd/depth.h"

namespace falconet {

using Vector3 = std::array<double, 3>;

/// In meters, in the robot frame if Camera::camera_to_robot is set, and else in the camera frame.
struct GraspPose {
  Vector3 position{};      ///< The surface point at the rectangle's center.
  Vector3 approach{};      ///< The unit normal that points into the surface around the grasp.
  Vector3 closing_axis{};  ///< The unit vector between the jaws, orthogonal to `approach`.
  double opening = 0;
};

/// `depth` holds distances along the camera's z axis, in the image coordinates of `grasp`. Returns
/// nullopt if the opening exceeds camera.max_opening or the grasp's center has no valid depth.
std::optional<GraspPose> compute_grasp_pose(const Grasp& grasp, const DepthMap& depth,
                                            const Camera& camera);

}  // namespace falconet
