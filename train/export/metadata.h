// The metadata of an exported file, as JSON.
#pragma once

#include "falconet/train/inference/detector.h"

namespace falconet {

/// The detector's classes, preprocessing, score threshold and settings.
std::map<std::string, std::string> make_onnx_metadata(const Detector& detector);

/// The arguments that construct the same model in torchvision. Throws if there are none.
std::string make_torchvision_arguments(const Detector& detector);

}  // namespace falconet
