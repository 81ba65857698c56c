#include "falconet/models/backbones/backbone.h"

#include "falconet/layers/ops/arithmetic.h"

namespace falconet {

void BackboneOptions::bind(Settings& settings) {
  trunk.bind(settings);
  settings.bind("backbone.first_level", first_level, {2, 5},
                "Finest pyramid level; its stride is 2^first_level");
  settings.bind("backbone.last_level", last_level, {2, 5},
                "Coarsest pyramid level; an FPN is added if it differs from backbone.first_level");
  require_setting(first_level <= last_level,
                  "setting backbone.first_level: {} is above backbone.last_level, {}", first_level,
                  last_level);
  settings.bind("fpn.channels", fpn_channels, {1, 4096}, "Number of channels of each FPN level");
  settings.bind("fpn.norm", fpn_norm, kNormNames, "Normalization layer of the FPN");
}

Backbone::Backbone(const BackboneOptions& options, Random& random)
    : first_level_(options.first_level),
      body_(make_trunk(options.trunk, options.last_level, random)),
      channels_(options.levels() > 1 ? options.fpn_channels : body_->stage_channels().back()) {
  add_module("body", *body_);
  if (options.levels() == 1) return;
  add_module("fpn", fpn_.emplace(std::span(body_->stage_channels()).last(options.levels()),
                                 channels_, options.fpn_norm, random));
}

Pyramid Backbone::operator()(const Tensor& images) const {
  std::vector<Tensor> stages = (*body_)(cast(images, dtype()));
  stages.erase(stages.begin(), stages.begin() + (first_level_ - Trunk::kFirstLevel));
  return {fpn_ ? (*fpn_)(stages) : stages, first_level_};
}

}  // namespace falconet
