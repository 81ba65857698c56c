// The report's thumbnails of the worst and best validation images.
#pragma once

#include <functional>

#include "falconet/train/evaluation/evaluate.h"

namespace falconet {

/// The maximum number of images in the report: half are the worst and half the best.
constexpr int kMaxGalleryImages = 8;

/// Returns the predictions for one image of an evaluation, which does not retain them. Must be
/// thread-safe.
using ImagePredictor = std::function<std::vector<Prediction>(const ImageRecord&)>;

/// Returns HTML sections that show each image's ground truth beside its predictions.
std::string render_gallery_sections(const Evaluation& evaluation,
                                    const ImagePredictor& predict_image);

}  // namespace falconet
