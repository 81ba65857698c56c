// Darknet-53 (Redmon and Farhadi 2018), without the classifier.
#pragma once

#include <deque>

#include "falconet/layers/modules/module_list.h"
#include "falconet/models/backbones/trunk.h"

namespace falconet {

class Darknet : public Trunk {
 public:
  static constexpr std::string_view kName = "darknet53";

  Darknet(const TrunkOptions& options, int last_level, Random& random);
  std::vector<Tensor> operator()(const Tensor& images) const override;

 private:
  ConvNorm stem_;
  /// Each stage is a 3 x 3 convolution at stride 2, then a 1 x 1 and a 3 x 3 per residual block.
  std::deque<ModuleList<ConvNorm>> stages_;
};

}  // namespace falconet
