// Converts between tensors and the geometric types.
#pragma once

#include "falconet/core/structures/geometry.h"
#include "falconet/core/structures/grasp.h"
#include "falconet/core/structures/keypoints.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// [R, 4]: x1, y1, x2, y2.
Tensor to_tensor(std::span<const Box> boxes, DType dtype = DType::float64);
std::vector<Box> to_boxes(const Tensor& boxes);

/// [K, 2]: x and y.
Tensor to_tensor(const Polygon& points, DType dtype = DType::float64);
/// From [R, K, 2].
std::vector<Polygon> to_polygons(const Tensor& points);
/// From [R, K, 2]. Every keypoint is visible.
std::vector<Pose> to_poses(const Tensor& keypoints);

/// From [R, 5]: x, y, w, h and the angle in degrees.
std::vector<Grasp> to_grasps(const Tensor& grasps);

}  // namespace falconet
