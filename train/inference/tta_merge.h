// Fusion of the detections from several test-time augmentation views of one image.
#pragma once

#include <vector>

#include "falconet/core/structures/batch.h"

namespace falconet {

/// Clusters the detections of each object, and returns one detection per cluster by descending
/// score. Its geometry is the score-weighted mean of the cluster. Its score is the mean over all
/// views, with 0 for a view that is not in the cluster. All views must use the same coordinates.
std::vector<Detection> merge_views(const std::vector<std::vector<Detection>>& detections_by_view,
                                   const std::vector<Category>& categories);

}  // namespace falconet
