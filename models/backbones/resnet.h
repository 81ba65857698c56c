// ResNet (He et al. 2015) and ResNeXt (Xie et al. 2016), without the classifier. Weights have
// torchvision's and timm's names.
#pragma once

#include <deque>
#include <optional>

#include "falconet/layers/modules/module_list.h"
#include "falconet/models/backbones/trunk.h"

namespace falconet {

std::vector<std::string> get_resnet_names();

/// The Hugging Face name of a backbone's ImageNet weights, if it has any.
std::optional<std::string> get_pretrained_weights_name(std::string_view backbone);

/// The name of the backbone that `weights` belong to. `weights` may be a classifier's or a
/// detector's.
std::optional<std::string> identify_backbone(const NamedTensors& weights);

/// y = relu(branch(x) + x). If the shape changes, the shortcut is a 1 x 1 projection.
class ResidualBlock : public Module {
 public:
  /// `branch` lists the convolutions of the residual branch in order.
  ResidualBlock(const std::vector<Conv2d::Options>& branch, NormKind norm, Random& random);
  Tensor operator()(const Tensor& x) const;

 private:
  std::deque<ConvNorm> branch_;
  std::optional<ConvNorm> shortcut_;
};

class ResNet : public Trunk {
 public:
  ResNet(const TrunkOptions& options, int last_level, Random& random);
  std::vector<Tensor> operator()(const Tensor& images) const override;

 private:
  std::deque<ConvNorm> stem_;
  bool has_max_pool_;
  std::deque<ModuleList<ResidualBlock>> stages_;
};

}  // namespace falconet
