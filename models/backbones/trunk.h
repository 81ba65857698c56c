// The trunk (torchvision's "body"): an ImageNet classifier without its head. Each stage halves the
// resolution.
#pragma once

#include <memory>

#include "falconet/core/base/settings.h"
#include "falconet/layers/modules/layers.h"

namespace falconet {

struct TrunkOptions {
  std::string name = "resnet18";
  NormKind norm = NormKind::batch;
  double width = 1;       ///< The width multiplier for every layer's channel count.
  int frozen_stages = 0;  ///< 1 freezes the stem, 2 also the first stage, and so on.

  /// `channels` times `width`, rounded up to an even number.
  Index scale_channels(Index channels) const;
  void bind(Settings& settings);
};

class Trunk : public Module {
 public:
  /// Level l is the feature map of stride 2^l.
  static constexpr int kFirstLevel = 2;
  static constexpr int kLastLevel = 5;

  /// [N, H, W, 3] -> each stage's output, C2 first.
  virtual std::vector<Tensor> operator()(const Tensor& images) const = 0;

  const std::vector<Index>& stage_channels() const { return stage_channels_; }

 protected:
  std::vector<Index> stage_channels_;
};

/// Builds the stages up to `last_level`.
std::unique_ptr<Trunk> make_trunk(const TrunkOptions& options, int last_level, Random& random);

}  // namespace falconet
