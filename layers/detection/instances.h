// The input and the output of a model's post-processor, as tensors, so that one function both runs
// and exports.
#pragma once

#include "falconet/core/structures/batch.h"

namespace falconet {

/// One preprocessed image.
struct ImageInput {
  Tensor pixels;         ///< [1, H, W, C], with padding.
  Tensor size;           ///< float64 [2]: the width and the height without padding.
  Tensor scale;          ///< float64 scalar: input pixels per pixel of the original image.
  double min_score = 0;  ///< The caller discards lower scores, so a model may skip them.
};

ImageInput get_image_input(const Batch& batch, Index batch_index);

/// The D detections of one image, in descending order of score. A field that the model does not
/// predict is undefined.
struct Instances {
  Tensor scores;     ///< [D]
  Tensor labels;     ///< int64 [D]
  Tensor boxes;      ///< [D, 4]: x1, y1, x2, y2.
  Tensor masks;      ///< [D, M, M]: probabilities over each box.
  Tensor polygons;   ///< [D, P, 2]; a vertex may repeat the previous one.
  Tensor keypoints;  ///< [D, K, 2]
  Tensor grasps;     ///< [D, 5]: x, y, w, h and the angle in degrees.

  /// The rows at int64 `indices` of each field.
  Instances operator[](const Tensor& indices) const;
};

std::vector<Detection> to_detections(const Instances& instances);

}  // namespace falconet
