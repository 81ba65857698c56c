// Visualization of predictions and ground truth. Each task's PredictionHandler, in
// data/predictions, defines the style.
#pragma once

#include <vector>

#include "falconet/data/io/image.h"
#include "falconet/data/predictions/prediction.h"

namespace falconet {

/// Returns `image` with the predictions and their scores drawn on it, the highest score on top.
Image draw_predictions(Image image, const std::vector<Prediction>& predictions,
                       const std::vector<Category>& categories);

/// Returns `image` with the ground-truth annotations of `sample` drawn on it.
Image draw_ground_truth(Image image, const Sample& sample, const std::vector<Category>& categories);

}  // namespace falconet
