#pragma once

#include <array>
#include <optional>

#include "falconet/core/base/files.h"

namespace falconet {

/// A row-major rigid transform in homogeneous coordinates, with the translation in meters.
using Matrix4 = std::array<std::array<double, 4>, 4>;

/// The calibration of a pinhole camera, and the gripper's limit. In the camera frame, x points
/// right, y down and z forward.
struct Camera {
  double fx = 0;  ///< Focal lengths, in pixels.
  double fy = 0;
  double cx = 0;  ///< The principal point; (0, 0) is the center of the top-left pixel.
  double cy = 0;
  double depth_unit = 1;                   ///< Meters per unit of the depth map.
  std::optional<Matrix4> camera_to_robot;  ///< The extrinsics.
  std::optional<double> max_opening;       ///< The gripper's maximum opening, in meters.
};

/// Throws if a field is out of range or camera_to_robot is not a rigid transform.
void validate(const Camera& camera);

/// Reads a JSON object with Camera's fields as keys. camera_to_robot and max_opening are optional.
Camera read_camera(const Path& path);

}  // namespace falconet
