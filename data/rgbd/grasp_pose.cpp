#include "falconet/data/rgbd/grasp_pose.h"

#include "falconet/core/base/quantile.h"
#include "falconet/data/transforms/pixel_rect.h"

namespace falconet {
namespace {

double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double compute_norm(const Vector3& v) { return std::sqrt(dot(v, v)); }
Vector3 multiply(const Vector3& v, double k) { return {k * v[0], k * v[1], k * v[2]}; }
Vector3 to_unit_vector(const Vector3& v) { return multiply(v, 1 / compute_norm(v)); }
Vector3 subtract(const Vector3& a, const Vector3& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

/// The homogeneous coordinate `w` is 1 for a point and 0 for a direction.
Vector3 transform_homogeneous(const Matrix4& m, const Vector3& v, double w) {
  const auto dot_row = [&](int i) { return dot({m[i][0], m[i][1], m[i][2]}, v) + m[i][3] * w; };
  return {dot_row(0), dot_row(1), dot_row(2)};
}

/// The point at z = 1 that projects to `pixel`.
Vector3 unproject(Point pixel, const Camera& camera) {
  return {(pixel.x - 0.5 - camera.cx) / camera.fx, (pixel.y - 0.5 - camera.cy) / camera.fy, 1};
}

/// The median of the finite values of get_value(x, y) in the square of `radius` around `center`.
template <class GetValue>
std::optional<double> compute_local_median(Point center, double radius, ImageSize size,
                                           const GetValue& get_value) {
  const PixelRect window = PixelRect::from_size(size).get_overlapping_pixels(
      {center.x - radius, center.y - radius, center.x + radius, center.y + radius});
  std::vector<double> values;
  for (int y = window.y1; y < window.y2; ++y) {
    for (int x = window.x1; x < window.x2; ++x) {
      if (const double value = get_value(x, y); std::isfinite(value)) values.push_back(value);
    }
  }
  if (values.empty()) return std::nullopt;
  return quantile(values, 0.5);
}

/// Returns NaN at a hole and outside the depth map.
double get_depth_or_nan(const DepthMap& depth, int x, int y) {
  const bool is_inside = x >= 0 && x < depth.size.width && y >= 0 && y < depth.size.height;
  return is_inside && !is_hole(depth.at(x, y)) ? depth.at(x, y) : NAN;
}

// A plane is dot(n, point) = 1 and point = z * ray, so 1 / z = dot(n, ray): inverse depth is linear
// in the pixel coordinates, with the normal n as coefficients. Taking the median of its derivatives
// is robust to the depth discontinuities at the object's edges.
Vector3 estimate_surface_normal(const Grasp& grasp, const DepthMap& depth, const Camera& camera) {
  const double radius = std::max(grasp.w, grasp.h);
  const int step = static_cast<int>(std::clamp<double>(radius / 8, 1, depth.size.width));
  const auto get_median = [&](const auto& get_value) {
    return compute_local_median(grasp.centre(), radius, depth.size, get_value).value_or(0);
  };
  const auto get_derivative = [&](int dx, int dy) {
    return get_median([&](int x, int y) {
      return (1 / get_depth_or_nan(depth, x + dx, y + dy) -
              1 / get_depth_or_nan(depth, x - dx, y - dy)) /
             (2 * step);
    });
  };
  Vector3 normal{camera.fx * get_derivative(step, 0), camera.fy * get_derivative(0, step), 0};
  normal[2] = get_median([&](int x, int y) {
    return 1 / get_depth_or_nan(depth, x, y) - dot(normal, unproject({x + 0.5, y + 0.5}, camera));
  });
  return to_unit_vector(normal);
}

}  // namespace

std::optional<GraspPose> compute_grasp_pose(const Grasp& grasp, const DepthMap& depth,
                                            const Camera& camera) {
  validate(camera);
  require_size(depth, depth.size, "compute_grasp_pose: the depth map");
  if (!is_valid(grasp)) return std::nullopt;
  const std::optional<double> z =
      compute_local_median(grasp.centre(), std::min(grasp.w, grasp.h) / 4, depth.size,
                           [&](int x, int y) { return get_depth_or_nan(depth, x, y); });
  if (!z) return std::nullopt;
  const Vector3 position = multiply(unproject(grasp.centre(), camera), *z * camera.depth_unit);
  const Vector3 approach = estimate_surface_normal(grasp, depth, camera);

  // Each jaw is at the intersection of its ray with the plane through `position` that is
  // orthogonal to `approach`.
  const auto locate_jaw = [&](Point from, Point to) {
    const Vector3 ray = unproject({(from.x + to.x) / 2, (from.y + to.y) / 2}, camera);
    return multiply(ray, dot(approach, position) / dot(approach, ray));
  };
  const auto [a, b, c, d] = get_corners(grasp);
  const Vector3 first_jaw = locate_jaw(d, a);
  const Vector3 second_jaw = locate_jaw(b, c);
  const Vector3 jaw_vector = subtract(second_jaw, first_jaw);
  const double opening = compute_norm(jaw_vector);
  const bool is_in_front = first_jaw[2] > 0 && second_jaw[2] > 0;
  if (!is_in_front || !std::isnormal(opening) || opening > camera.max_opening.value_or(opening)) {
    return std::nullopt;
  }

  if (!camera.camera_to_robot)
    return GraspPose{position, approach, to_unit_vector(jaw_vector), opening};
  const Matrix4& extrinsics = *camera.camera_to_robot;
  return GraspPose{transform_homogeneous(extrinsics, position, 1),
                   to_unit_vector(transform_homogeneous(extrinsics, approach, 0)),
                   to_unit_vector(transform_homogeneous(extrinsics, jaw_vector, 0)), opening};
}

}  // namespace falconet
