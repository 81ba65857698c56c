// The limits on proposals, candidates and detections per image, for datasets with dense images.
#pragma once

#include <optional>

#include "falconet/models/model.h"

namespace falconet {

/// The presets and COCO's metric assume at most this many objects per image.
constexpr int kMaxSparseObjectCount = 100;

/// Twice `max_object_count`, rounded up to a multiple of 100, which leaves room for false positives
/// and for denser images. Empty if `max_object_count` is at most kMaxSparseObjectCount.
std::optional<int> choose_dense_detection_limit(Index max_object_count);

/// The overrides with which a model with the resolved `settings` returns up to `max_detections`
/// detections per image. Raises the limits before NMS in proportion, and lowers no limit.
SettingTexts raise_detection_limits(const Settings& settings, int max_detections);

/// The largest number of detections per image that the limits in `settings` allow, if it has any.
std::optional<int> find_detection_limit(const Settings& settings);

/// Extends `blueprint.adapt`, so that it raises the limits in `settings` for a dense dataset.
void add_dense_image_defaults(Blueprint& blueprint, const Settings& settings);

}  // namespace falconet
