// The mask head of Mask R-CNN (He et al. 2017): a small fully convolutional network that predicts a
// mask for each RoI.
#pragma once

#include "falconet/layers/modules/module_list.h"
#include "falconet/models/rcnn/roi_sampling.h"

namespace falconet {

enum class MaskTargets {
  rounded,   ///< One bilinear sample per cell, rounded to 0 or 1.
  averaged,  ///< The fraction of each cell that the object covers.
};

struct MaskHeadOptions {
  int pool_size = 14;  ///< The mask resolution is twice this.
  int width = 256;
  int convolutions = 4;
  NormKind norm = NormKind::none;
  MaskTargets targets = MaskTargets::rounded;
  int max_rois = 10000;  ///< The maximum positives per image in the loss.
  int mini_mask_size = 0;
  double loss_weight = 1;
  /// Multiply each score by compute_expected_iou(), to rank confident masks first.
  bool rescore = false;

  void bind(Settings& settings);
};

/// If each cell is foreground with its probability p, and the mask is the cells with p > 0.5: the
/// expected intersection over the expected union. probabilities: [R, cells] -> [R]
Tensor compute_expected_iou(const Tensor& probabilities);

class MaskHead : public Module {
 public:
  MaskHead(const MaskHeadOptions& options, const RoiHeadsOptions& roi_options, Index channels,
           int class_count, Random& random);

  Tensor loss(const Pyramid& features, const SampledRois& sampled, const Batch& batch) const;

  /// One image's `detections` with their masks.
  Instances add_masks(const Pyramid& features, Instances detections) const;

 private:
  /// The mask logits of one class per RoI: [R, pool_size, pool_size, C] -> [R, mask_size^2].
  Tensor forward(Tensor pooled, const Tensor& class_indices) const;
  std::vector<double> make_target(const Mask& gt_mask, ImageSize image_size, const Box& roi) const;
  int mask_size() const { return 2 * options_.pool_size; }

  MaskHeadOptions options_;
  RoiHeadsOptions roi_options_;
  ModuleList<ConvNorm> convs_;
  ConvTranspose2d upsample_;
  Conv2d predictor_;
};

}  // namespace falconet
