// The report's sections about one evaluation.
#pragma once

#include "falconet/train/report/gallery.h"

namespace falconet {

/// Returns HTML sections for the score threshold, the precision-recall curves, the confusion matrix
/// and the image gallery.
std::string render_evaluation_sections(const Evaluation& evaluation,
                                       const ImagePredictor& predict_image);

/// Runs `detector`, whose result `evaluation` is, again on the images of the gallery.
std::string render_evaluation_sections(const Evaluation& evaluation, const Detector& detector);

}  // namespace falconet
