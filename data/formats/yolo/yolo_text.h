// A YOLO label file. Each line has a class index, then coordinates normalized to [0, 1]:
//
//   box       center x, center y, width, height, and optionally a score or a track id
//   polygon   x y for each of three or more vertices, and optionally a track id
//   pose      the box, then x y, or x y visibility, for each keypoint
#pragma once

#include <string_view>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

struct YoloRow {
  Index line = 0;              ///< 1-based.
  std::vector<double> values;  ///< NaN for each token that is not a number.
};

std::vector<YoloRow> parse_yolo_rows(std::string_view text);

/// True if the first row of `text`, which may be truncated, is a class index and normalized
/// numbers.
bool starts_with_yolo_row(std::string_view text);

/// Ultralytics' `kpt_shape`. If `keypoint_count` is 0, a row that is longer than a box is a
/// polygon.
struct KeypointLayout {
  Index keypoint_count = 0;
  Index values_per_keypoint = 3;  ///< 2 or 3.

  bool operator==(const KeypointLayout&) const = default;
};

/// The layout of `row` as a pose with visibility flags. It has 0 keypoints if the row cannot be
/// one.
KeypointLayout infer_keypoint_layout(const YoloRow& row);

/// Returns an annotation in pixels, whose label is the class index. Throws if `row` is invalid.
Annotation convert_yolo_row(const YoloRow& row, KeypointLayout layout, ImageSize image_size);

}  // namespace falconet
