// The backbone: a trunk and an optional FPN, from images to the feature maps of a detector's heads.
#pragma once

#include "falconet/layers/ops/image/roi.h"
#include "falconet/models/backbones/fpn.h"
#include "falconet/models/backbones/trunk.h"

namespace falconet {

struct BackboneOptions {
  TrunkOptions trunk;
  /// The feature maps have strides 2^first_level to 2^last_level. Several levels go through an FPN;
  /// a single level is the trunk's output.
  int first_level = 2;
  int last_level = 5;
  int fpn_channels = 256;
  NormKind fpn_norm = NormKind::none;

  int levels() const { return last_level - first_level + 1; }
  void bind(Settings& settings);
};

class Backbone : public Module {
 public:
  Backbone(const BackboneOptions& options, Random& random);

  /// images: [N, H, W, 3]
  Pyramid operator()(const Tensor& images) const;

  Index channels() const { return channels_; }
  Trunk& trunk() { return *body_; }

 private:
  int first_level_;
  std::unique_ptr<Trunk> body_;
  std::optional<Fpn> fpn_;
  Index channels_;
};

}  // namespace falconet
