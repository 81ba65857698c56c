#include "falconet/data/formats/coco/coco_shape.h"

#include <algorithm>

#include "falconet/data/datasets/tasks/boxes.h"
#include "falconet/data/datasets/tasks/keypoints.h"
#include "falconet/data/datasets/tasks/masks.h"

namespace falconet {

std::optional<CocoShape> read_coco_shape(const JsonValue& row, ImageSize image_size) {
  CocoShape shape;
  if (const auto segmentation = row.find("segmentation")) {
    shape.segmentation = read_coco_segmentation(*segmentation, shape.invalid_polygon_count);
  }
  if (const auto keypoints = row.find("keypoints")) shape.pose = read_coco_keypoints(*keypoints);
  if (const auto bbox = row.find("bbox")) {
    shape.box = read_coco_box(*bbox);
  } else if (shape.segmentation) {
    shape.box = get_bounding_box(to_rle(*shape.segmentation, image_size));
  } else {
    if (std::ranges::none_of(shape.pose, &Keypoint::is_labeled)) return std::nullopt;
    shape.box = get_keypoint_bounds(shape.pose);
  }
  return shape;
}

}  // namespace falconet
