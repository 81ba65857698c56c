// The second stage (Girshick 2015): classifies each RoI and regresses its box.
//
// R is the number of RoIs, C the feature channels and K the classes. A gt_ prefix marks the ground
// truth, and pred_ a prediction.
#pragma once

#include "falconet/models/rcnn/roi_sampling.h"
#include "falconet/models/sampling.h"

namespace falconet {

struct BoxHeadOptions {
  int pool_size = 7;
  int width = 1024;
  double smooth_l1_beta = 1;
  /// Use soft labels: a foreground RoI's target is IoU(predicted box, ground truth) for its class,
  /// and 1 - IoU for the background. The best-localized boxes then score highest.
  bool iou_scores = false;
  /// Each RoI yields at most its top class, instead of every class above min_score.
  bool best_class_only = false;
  double min_score = 0.05;
  double nms_iou = 0.5;
  bool voting = false;
  int max_detections = 100;

  void bind(Settings& settings);
};

struct BoxLosses {
  Tensor classification, box;
};

class BoxHead : public Module {
 public:
  BoxHead(const BoxHeadOptions& options, const RoiHeadsOptions& roi_options, Index channels,
          int class_count, Random& random);

  BoxLosses loss(const Pyramid& features, const SampledRois& sampled, Sampling& sampling) const;

  /// The detections among one image's `proposals` [R, 4]. image_size: [2]
  Instances detect(const Pyramid& features, const Tensor& proposals,
                   const Tensor& image_size) const;

 private:
  struct Outputs {
    Tensor logits;  ///< [R, 1 + K]
    Tensor deltas;  ///< [R, 1 + K, 4]
  };

  /// pooled: [R, pool_size, pool_size, C]
  Outputs forward(const Tensor& pooled) const;

  BoxHeadOptions options_;
  RoiHeadsOptions roi_options_;
  Linear fc6_, fc7_, classifier_, regressor_;
};

}  // namespace falconet
