#include "falconet/data/transforms/labels/box_transform.h"

#include <numeric>
#include <ranges>

namespace falconet {
namespace {

/// The weights have mean 1 over all instances, and the largest is at most 5 times the smallest.
std::vector<double> compute_class_weights(const Dataset& dataset, double power) {
  constexpr double kMaxWeightRatio = 5;
  std::vector<double> counts(dataset.categories.size());
  for (const ImageRecord& record : dataset.images) {
    for (const Annotation& annotation : record.annotations) {
      if (annotation.label >= std::ssize(counts)) counts.resize(annotation.label + 1);
      if (!annotation.ignored()) ++counts[annotation.label];
    }
  }
  std::vector<double> weights(counts.size(), 1);
  const double instance_count = std::reduce(counts.begin(), counts.end());
  if (instance_count == 0) return weights;
  const double max_count = std::ranges::max(counts);
  std::ranges::transform(counts, weights.begin(), [&](double class_count) {
    return std::min(std::pow(max_count / std::max(class_count, 1.0), power), kMaxWeightRatio);
  });
  const double mean =
      std::inner_product(counts.begin(), counts.end(), weights.begin(), 0.0) / instance_count;
  for (double& weight : weights) weight /= mean;
  return weights;
}

/// Few objects reach the corners of their boxes, so the bounding box of the rotated corners is too
/// large. This estimate bounds the box's inscribed ellipse and the labeled keypoints.
Box estimate_rotated_box(const Annotation& annotation, const AffineTransform& affine) {
  const Point center = affine(annotation.box.centre());
  const Point x_semi_axis = affine.transform_vector({annotation.box.width() / 2, 0});
  const Point y_semi_axis = affine.transform_vector({0, annotation.box.height() / 2});
  const Point radius{std::hypot(x_semi_axis.x, y_semi_axis.x),
                     std::hypot(x_semi_axis.y, y_semi_axis.y)};
  Box box{center.x - radius.x, center.y - radius.y, center.x + radius.x, center.y + radius.y};
  for (const Keypoint& keypoint : annotation.pose) {
    if (keypoint.is_labeled()) box = expand_to_include(box, affine(keypoint.at));
  }
  return box;
}

}  // namespace

BoxTransform::BoxTransform(const Dataset& dataset, double class_weight_power)
    : class_weights_(compute_class_weights(dataset, class_weight_power)) {}

void BoxTransform::apply(const LabelSource& source, TransformedObjects& instances, Sample&) const {
  const AffineTransform& affine = source.transform.affine;
  for (auto&& [annotation, patch, instance] :
       std::views::zip(source.record.annotations, source.masks, instances)) {
    // A box that has a mask needs no estimate, because MaskTransform tightens it.
    const Box unclipped = affine.has_rotation() && !patch ? estimate_rotated_box(annotation, affine)
                                                          : affine(annotation.box);
    const Box box = source.transform.visible_region.clip(unclipped);
    if (box.shorter_side() < kMinInstanceSize) continue;
    const double visible_fraction = box.area() / unclipped.area();
    instance = Object{.label = annotation.label,
                      .box = box,
                      .crowd = annotation.ignored() || visible_fraction < kMinVisibleFraction,
                      .area = annotation.area * std::abs(affine.determinant()),
                      .weight = source.weight * class_weights_[annotation.label]};
  }
}

}  // namespace falconet
