#include "falconet/models/backbones/trunk.h"

#include "falconet/models/backbones/darknet.h"
#include "falconet/models/backbones/resnet.h"

namespace falconet {

Index TrunkOptions::scale_channels(Index channels) const {
  return round_up(std::max(std::lround(width * static_cast<double>(channels)), 1L), 2);
}

void TrunkOptions::bind(Settings& settings) {
  std::vector<std::string> names = get_resnet_names();
  names.emplace_back(Darknet::kName);
  settings.bind("backbone.name", name, names, "Backbone architecture");
  settings.bind("backbone.norm", norm, {"batch", "frozen", "group"},
                "Normalization layer of the backbone");
  settings.bind("backbone.width", width, {0.01, 4},
                "Width multiplier for the backbone's channel counts");
  settings.bind("backbone.frozen_stages", frozen_stages, {0, 5},
                "Number of frozen backbone stages, counting the stem as the first");
}

std::unique_ptr<Trunk> make_trunk(const TrunkOptions& options, int last_level, Random& random) {
  require(last_level >= Trunk::kFirstLevel && last_level <= Trunk::kLastLevel,
          "{}: last_level is {}, expected {} to {}", options.name, last_level, Trunk::kFirstLevel,
          Trunk::kLastLevel);
  if (options.name == Darknet::kName) return std::make_unique<Darknet>(options, last_level, random);
  return std::make_unique<ResNet>(options, last_level, random);
}

}  // namespace falconet
