// The feature pyramid network (Lin et al. 2016). Coarse feature maps are semantically strong and
// fine ones localize well; the top-down pathway gives every level both properties:
//
//   top-down[l] = 1x1(C[l]) + upsample(top-down[l + 1])        P[l] = 3x3(top-down[l])
#pragma once

#include <deque>
#include <span>

#include "falconet/layers/modules/layers.h"

namespace falconet {

class Fpn : public Module {
 public:
  Fpn(std::span<const Index> stage_channels, Index channels, NormKind norm, Random& random);

  /// `stages` and the result are ordered from the finest level to the coarsest.
  std::vector<Tensor> operator()(std::span<const Tensor> stages) const;

 private:
  // Registered level by level, alternating, which two ModuleLists would not preserve.
  std::deque<ConvNorm> lateral_, output_;
};

}  // namespace falconet
