// Faster R-CNN (Ren et al. 2015) and, with a mask head, Mask R-CNN (He et al. 2017).
//
//   images -> backbone -> features -> RPN -> proposals
//                           \                  |
//                            +---> RoIAlign <--+ -> box head -> detections -> mask head -> masks
#pragma once

#include <optional>

#include "falconet/layers/detection/rpn.h"
#include "falconet/models/backbones/backbone.h"
#include "falconet/models/model.h"
#include "falconet/models/rcnn/box_head.h"
#include "falconet/models/rcnn/mask_head.h"

namespace falconet {

struct RcnnOptions {
  BackboneOptions backbone;
  bool extra_rpn_level = true;  ///< P6: the coarsest feature map subsampled by 2, for the RPN only.
  RpnOptions rpn;
  RoiHeadsOptions roi_heads;
  BoxHeadOptions box;
  std::optional<MaskHeadOptions> mask;

  void bind(Settings& settings);
};

/// The intermediate results of an R-CNN on a batch, in pixels of the network input.
struct RcnnIntermediates {
  Pyramid features;                  ///< [N, H, W, C] for each level.
  Rpn::Anchors anchors;              ///< For each level of the RPN.
  std::vector<Proposals> proposals;  ///< For each image.
};

class Rcnn : public Model {
 public:
  Rcnn(const RcnnOptions& options, const std::vector<Category>& classes, Random& random);

  Losses loss(const Batch& batch, Sampling& sampling) const override;
  Instances detect_image(const ImageInput& input) const override;

  /// Runs the backbone and the RPN, under NoGrad.
  RcnnIntermediates inspect(const Batch& batch) const;

  std::vector<Module*> trunks() override { return {&backbone_.trunk()}; }
  std::vector<std::string> class_layers() const override {
    return {"roi_heads.box_predictor.", "roi_heads.mask_predictor.mask_fcn_logits."};
  }

 private:
  std::vector<Tensor> get_rpn_features(const Pyramid& features) const;
  std::vector<Proposals> propose(const std::vector<Tensor>& rpn_features, const Batch& batch) const;

  RcnnOptions options_;
  Backbone backbone_;
  Rpn rpn_;
  BoxHead box_head_;
  std::optional<MaskHead> mask_head_;
};

}  // namespace falconet
