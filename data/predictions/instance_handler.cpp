#include "falconet/data/predictions/instance_handler.h"

#include <cmath>
#include <ranges>

#include "falconet/core/base/settings.h"
#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/masks/polygon.h"
#include "falconet/data/transforms/labels/keypoint_transform.h"

namespace falconet {
namespace {

void transform_mask_grid(Mask& mask, const AffineTransform& transform) {
  mask.frame = transform(mask.frame);
  // Reversing all cells flips both axes.
  if (transform.y_axis.y < 0) std::ranges::reverse(mask.values);
  if (!transform.is_reflection()) return;
  for (const auto row : mask.values | std::views::chunk(mask.grid.width)) std::ranges::reverse(row);
}

/// Clamps the vertices first, because an untrained model predicts them far outside the image.
Rle rasterize_clamped(Polygon polygon, ImageSize image_size) {
  const double limit = 10.0 * std::max(image_size.width, image_size.height);
  for (Point& vertex : polygon) {
    vertex = {std::clamp(vertex.x, -limit, limit), std::clamp(vertex.y, -limit, limit)};
  }
  return rasterize(std::vector<Polygon>{std::move(polygon)}, image_size);
}

void interpolate_point(Point& mean, Point other, double weight) {
  mean.x += weight * (other.x - mean.x);
  mean.y += weight * (other.y - mean.y);
}

void interpolate_box(Box& mean, const Box& other, double weight) {
  for (const auto coordinate : {&Box::x1, &Box::y1, &Box::x2, &Box::y2}) {
    mean.*coordinate += weight * (other.*coordinate - mean.*coordinate);
  }
}

/// Interpolates cell by cell, because the two grids cover nearly the same box.
void interpolate_mask(Mask& mean, const Mask& other, double weight) {
  if (mean.grid != other.grid) return;
  interpolate_box(mean.frame, other.frame, weight);
  for (auto&& [value, other_value] : std::views::zip(mean.values, other.values)) {
    value = std::lerp(value, other_value, static_cast<float>(weight));
  }
}

/// The vertices of two polygons do not correspond, so each vertex of `mean` moves toward its
/// projection onto `other`.
void interpolate_polygon(Polygon& mean, const Polygon& other, double weight) {
  if (other.empty()) return;
  for (Point& vertex : mean) interpolate_point(vertex, project_onto_polygon(other, vertex), weight);
}

}  // namespace

bool InstanceHandler::is_valid(const Detection& detection) const {
  const auto is_finite = [](Point p) { return std::isfinite(p.x) && std::isfinite(p.y); };
  const Box& box = detection.box;
  return std::isfinite(detection.score) && box.width() > 0 && box.height() > 0 &&
         std::isfinite(box.area()) && std::ranges::all_of(detection.polygon, is_finite) &&
         std::ranges::all_of(detection.pose, is_finite, &Keypoint::at);
}

void InstanceHandler::apply_transform(Detection& detection,
                                      const AffineTransform& transform) const {
  detection.box = transform(detection.box);
  if (detection.mask) transform_mask_grid(*detection.mask, transform);
  for (Point& vertex : detection.polygon) vertex = transform(vertex);
  for (Keypoint& keypoint : detection.pose) keypoint.at = transform(keypoint.at);
}

std::optional<Prediction> InstanceHandler::make_prediction(const Detection& detection,
                                                           ImageSize image_size) const {
  const Box box = clip(detection.box, image_size);
  if (box.area() == 0) return std::nullopt;
  Prediction prediction{
      .label = detection.label, .score = detection.score, .box = box, .joints = detection.pose};
  if (!detection.polygon.empty()) {
    prediction.mask = rasterize_clamped(detection.polygon, image_size);
  } else if (detection.mask) {
    prediction.mask = paste_mask(*detection.mask, image_size);
  }
  return prediction;
}

double InstanceHandler::compute_similarity(const Detection& a, const Detection& b,
                                           const Category& category) const {
  if (a.pose.empty()) return iou(a.box, b.box);
  return oks(a.pose, b.pose, kMaskToBoxAreaRatio * a.box.area(), category.skeleton.oks_sigmas);
}

void InstanceHandler::interpolate(Detection& mean, const Detection& other, double weight) const {
  interpolate_box(mean.box, other.box, weight);
  interpolate_polygon(mean.polygon, other.polygon, weight);
  if (mean.mask && other.mask) interpolate_mask(*mean.mask, *other.mask, weight);
  for (auto&& [keypoint, other_keypoint] : std::views::zip(mean.pose, other.pose)) {
    interpolate_point(keypoint.at, other_keypoint.at, weight);
  }
}

void InstanceHandler::validate_flip(Task task, const std::vector<Category>& categories) const {
  require_setting(
      task != Task::keypoints || get_flip_indices(get_shared_skeleton(categories).names),
      "cannot flip: the model's keypoint names have no left and right pairs");
}

void InstanceHandler::swap_left_right(std::vector<Detection>& detections,
                                      const std::vector<Category>& categories) const {
  if (std::ranges::all_of(detections, std::ranges::empty, &Detection::pose)) return;
  const auto flip_indices = get_flip_indices(get_shared_skeleton(categories).names);
  if (!flip_indices) return;
  for (Detection& detection : detections)
    detection.pose = permute_keypoints(detection.pose, *flip_indices);
}

}  // namespace falconet
