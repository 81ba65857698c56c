// The geometry fields that rows of COCO annotations and of COCO results have in common.
#pragma once

#include "falconet/data/datasets/dataset.h"
#include "falconet/data/io/json/json.h"

namespace falconet {

struct CocoShape {
  Box box;  ///< `bbox` if present, else the bounding box of the mask or the keypoints.
  std::optional<Segmentation> segmentation;
  int invalid_polygon_count = 0;  ///< Skipped polygons, which were not 3 or more (x, y) pairs.
  Pose pose;
};

/// Returns nullopt if `row` has no box, valid segmentation or labeled keypoint.
std::optional<CocoShape> read_coco_shape(const JsonValue& row, ImageSize image_size);

}  // namespace falconet
