#pragma once

#include "falconet/train/inference/detector.h"

namespace falconet {

struct LayerSummary {
  std::string name;
  Shape weight;
  Index parameters = 0;
  double flops = 0;  ///< Twice the multiply-adds of a direct convolution or product.
};

/// Each layer that has weights, with its FLOPs for inference on one square image of noise.
/// A head's FLOPs depend on the number of RoIs and detections in that image.
std::vector<LayerSummary> summarise_layers(const Detector& detector);

}  // namespace falconet
