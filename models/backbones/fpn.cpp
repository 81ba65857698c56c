#include "falconet/models/backbones/fpn.h"

#include "falconet/layers/ops.h"

namespace falconet {

Fpn::Fpn(std::span<const Index> stage_channels, Index channels, NormKind norm, Random& random) {
  for (size_t i = 0; i < stage_channels.size(); ++i) {
    add_module(
        fmt::format("inner_blocks.{}", i),
        lateral_.emplace_back(ConvNorm::Options{{stage_channels[i], channels, 1}, norm}, random));
    add_module(fmt::format("layer_blocks.{}", i),
               output_.emplace_back(ConvNorm::Options{{channels, channels, 3}, norm}, random));
  }
}

std::vector<Tensor> Fpn::operator()(std::span<const Tensor> stages) const {
  require(stages.size() == lateral_.size(), "Fpn: expected {} feature maps, but got {}",
          lateral_.size(), stages.size());
  std::vector<Tensor> levels(stages.size());
  Tensor top_down;
  for (Index i = std::ssize(stages) - 1; i >= 0; --i) {
    const Tensor lateral = lateral_[i](stages[i]);
    top_down = top_down.defined()
                   ? lateral + upsample_nearest(top_down, {lateral.size(1), lateral.size(2)})
                   : lateral;
    levels[i] = output_[i](top_down);
  }
  return levels;
}

}  // namespace falconet
