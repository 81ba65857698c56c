// Raises the detection limit of a trained model, for images that are denser than its dataset.
#pragma once

#include "falconet/models/detection_limits.h"
#include "falconet/train/inference/detector.h"

namespace falconet {

/// A copy of `detector` that returns up to `max_detections` detections per image.
Detector with_detection_limit(const Detector& detector, int max_detections);

}  // namespace falconet
