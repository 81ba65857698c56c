#include "falconet/data/transforms/labels/grasp_transform.h"

#include <ranges>

namespace falconet {

void GraspTransform::apply(const LabelSource& source, TransformedObjects&, Sample& sample) const {
  const AffineTransform& affine = source.transform.affine;
  for (const Grasp& grasp : source.record.grasps) {
    if (source.transform.visible_region.contains(affine(grasp.centre()))) {
      sample.grasps.push_back(transform_grasp(grasp, affine));
    }
  }
}

void GraspTransform::restrict_augmentation(Augmentation& augmentation) const {
  require(augmentation.mixup == 0, "mixup is {}, but it cannot be used with grasps",
          augmentation.mixup);
}

std::vector<Point> GraspTransform::get_focus_points(const ImageRecord& record) const {
  return record.grasps | std::views::transform(&Grasp::centre) | std::ranges::to<std::vector>();
}

Grasp transform_grasp(const Grasp& grasp, const AffineTransform& affine) {
  const Point center = affine(grasp.centre());
  const double radians = to_radians(grasp.angle);
  const Point axis = affine.transform_vector({std::cos(radians), std::sin(radians)});
  const double axis_scale = std::hypot(axis.x, axis.y);
  return {center.x, center.y, grasp.w * axis_scale,
          grasp.h * std::abs(affine.determinant()) / axis_scale,
          wrap_angle(to_degrees(std::atan2(axis.y, axis.x)))};
}

}  // namespace falconet
