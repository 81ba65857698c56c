// Predictions: a model's detections, converted to the coordinates of the original image.
#pragma once

#include <optional>
#include <vector>

#include "falconet/core/structures/batch.h"
#include "falconet/data/masks/rle.h"
#include "falconet/data/rgbd/grasp_pose.h"
#include "falconet/data/transforms/affine_transform.h"

namespace falconet {

/// A detection in the pixel coordinates of the original image.
struct Prediction {
  int label = 0;     ///< Index into the categories.
  double score = 0;  ///< Confidence, from 0 to 1.
  Box box;
  std::optional<Rle> mask;
  std::optional<double> area;     ///< Replaces the box area in COCO's small/medium/large ranges.
  std::optional<Grasp> grasp;     ///< If set, `box` is the bounding box of this rectangle.
  std::optional<GraspPose> pose;  ///< 3D gripper pose; see with_poses().
  Pose joints;                    ///< Keypoints, in the order of the category's skeleton.
};

/// Throws if `prediction.label` is not an index into `categories`.
const Category& get_category(const Prediction& prediction, const std::vector<Category>& categories);

/// Applies an axis-aligned `transform` to each detection, without reordering keypoints. Drops
/// detections that have a non-finite value or no area.
std::vector<Detection> transform_detections(std::vector<Detection> detections,
                                            const AffineTransform& transform);

/// Inverts the crop and scale of `sample`, clips boxes, pastes masks and rasterizes polygons.
/// Drops detections that have a non-finite value or no area inside the image. Keypoints are not
/// clipped.
std::vector<Prediction> to_original_coordinates(const std::vector<Detection>& detections,
                                                const Sample& sample, ImageSize original_size);

}  // namespace falconet
