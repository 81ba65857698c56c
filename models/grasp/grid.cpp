#include "falconet/models/grasp/grid.h"

#include <cmath>

namespace falconet {

Grasp GraspGrid::anchor(Index prior) const {
  const Index cell = prior / priors_per_cell;
  const auto get_center = [&](Index position) {
    return (static_cast<double>(position) + 0.5) * stride;
  };
  return {get_center(cell % cells.x), get_center(cell / cells.x), 2 * stride, 2 * stride,
          static_cast<double>(prior % priors_per_cell) * angle_step()};
}

GraspDeltas GraspGrid::encode(Index prior, const Grasp& grasp, double reference_theta) const {
  const Grasp a = anchor(prior);
  const double angle_offset =
      std::remainder(grasp.angle - a.angle - reference_theta * angle_step(), 180);
  return {(grasp.x - a.x) / stride, (grasp.y - a.y) / stride, std::log(grasp.w / a.w),
          std::log(grasp.h / a.h), reference_theta + angle_offset / angle_step()};
}

Grasp GraspGrid::decode(Index prior, std::span<const double> deltas) const {
  const Grasp a = anchor(prior);
  const auto get_scale = [](double log_size) {
    return std::exp(std::clamp(log_size, -kMaxLogSize, kMaxLogSize));
  };
  return {a.x + deltas[0] * stride, a.y + deltas[1] * stride, a.w * get_scale(deltas[2]),
          a.h * get_scale(deltas[3]), wrap_angle(a.angle + deltas[4] * angle_step())};
}

}  // namespace falconet
