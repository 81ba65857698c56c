// The post-processing of a one-stage detector: score thresholding, top-k, and NMS.
#pragma once

#include "falconet/core/base/settings.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

struct SelectionOptions {
  double min_score = 0.02;
  int pre_nms_top_k = 1000;    ///< The pre-NMS top-k.
  double nms_threshold = 0.5;  ///< The NMS threshold.
  int max_detections = 100;

  void bind(Settings& settings);
};

/// R pairs of a prior and a class, in descending order of score.
struct Candidates {
  Tensor prior_indices;  ///< int64 [R]
  Tensor labels;         ///< int64 [R]
  Tensor scores;         ///< [R]
};

/// The top `options.candidates` of one image's `scores` [..., classes] that exceed min_score.
Candidates best_candidates(const Tensor& scores, const SelectionOptions& options);

/// The indices of the candidates that NMS keeps within each class. boxes: [R, 4]
Tensor distinct_candidates(const Candidates& candidates, const Tensor& boxes,
                           const SelectionOptions& options);

/// The prior bias for class logits: its sigmoid is 0.01, so that the many background priors do not
/// dominate the loss in the first steps (Lin et al. 2017).
constexpr double kRareLogit = -4.595;

}  // namespace falconet
