#include "falconet/models/backbones/darknet.h"

#include <array>

#include "falconet/layers/ops.h"

namespace falconet {
namespace {

constexpr std::array kBlockCounts{1, 2, 8, 8, 4};
constexpr Index kStemChannels = 32;

}  // namespace

Darknet::Darknet(const TrunkOptions& options, int last_level, Random& random)
    : stem_({{3, options.scale_channels(kStemChannels)}, options.norm}, random) {
  add_module("stem", stem_);
  if (options.frozen_stages >= 1) stem_.freeze();
  for (int level = 1; level <= last_level; ++level) {
    const Index channels = options.scale_channels(kStemChannels) << level;
    ModuleList<ConvNorm>& layers = stages_.emplace_back();
    add_module(fmt::format("stage{}", level), layers);
    const auto add_layer = [&](const Conv2d::Options& conv) {
      layers.emplace_back(ConvNorm::Options{conv, options.norm}, random);
    };
    add_layer({channels / 2, channels, 3, 2});
    for (int block = 0; block < kBlockCounts[level - 1]; ++block) {
      add_layer({channels, channels / 2, 1});
      add_layer({channels / 2, channels, 3});
    }
    if (options.frozen_stages >= level) layers.freeze();
    if (level >= kFirstLevel) stage_channels_.push_back(channels);
  }
}

std::vector<Tensor> Darknet::operator()(const Tensor& images) const {
  Tensor x = leaky_relu(stem_(images));
  std::vector<Tensor> outputs;
  for (const ModuleList<ConvNorm>& layers : stages_) {
    x = leaky_relu(layers[0](x));
    for (size_t i = 1; i < layers.size(); i += 2) {
      x = x + leaky_relu(layers[i + 1](leaky_relu(layers[i](x))));
    }
    outputs.push_back(x);
  }
  return {outputs.begin() + (kFirstLevel - 1), outputs.end()};
}

}  // namespace falconet
