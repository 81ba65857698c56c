#include "falconet/models/pointset/retina.h"

#include "falconet/layers/ops.h"

namespace falconet {

void RetinaOptions::bind(Settings& settings) {
  backbone.bind(settings);
  settings.bind("fpn.extra_levels", extra_levels, {0, 3},
                "Pyramid levels added after the backbone's coarsest level");
  settings.bind("towers.depth", tower_depth, {0, 16}, "Convolutions in each head tower");
}

RetinaPyramid::RetinaPyramid(const RetinaOptions& options, Random& random)
    : backbone_(options.backbone, random) {
  add_module("", backbone_);
  for (int i = 0; i < options.extra_levels; ++i)
    extra_.emplace_back(Conv2d::Options{channels(), channels(), 3, 2}, random);
  add_module("extra", extra_);
}

Pyramid RetinaPyramid::operator()(const Tensor& images) const {
  Pyramid pyramid = backbone_(images);
  for (size_t i = 0; i < extra_.size(); ++i) {
    const Tensor& last = pyramid.maps.back();
    pyramid.maps.push_back(extra_[i](i > 0 ? relu(last) : last));
  }
  return pyramid;
}

Tower::Tower(Index channels, int depth, Random& random) {
  const ConvNorm::Options layer{
      {.inputs = channels, .outputs = channels, .activation = Activation::relu}, NormKind::group};
  for (int i = 0; i < depth; ++i) layers_.emplace_back(layer, random);
  add_module("", layers_);
}

Pyramid Tower::operator()(Pyramid pyramid) const {
  for (Tensor& feature_map : pyramid.maps) {
    for (const ConvNorm& layer : layers_) feature_map = layer(feature_map);
  }
  return pyramid;
}

void ClassTargets::add(const Match& match, std::span<const Object> ground_truth) {
  if (match.kind == Match::Kind::positive) {
    positive_indices_.push_back(std::ssize(negative_weights_));
    positive_labels_.push_back(ground_truth[match.object].label);
  }
  negative_weights_.push_back(match.kind == Match::Kind::negative ? 1 : 0);
}

Tensor ClassTargets::compute_loss(const Tensor& logits, const std::string& name,
                                  NamedTensors& targets) const {
  const Tensor weights = targets[name + "_negative_weights"] =
      Tensor::of({logits.size(0)}, negative_weights_, logits.dtype());
  const Tensor indices = targets[name + "_positive_indices"] =
      Tensor::from_indices(positive_indices_);
  targets[name + "_positive_labels"] = Tensor::from_indices(positive_labels_);

  // A negative anchor's target is 0 for every class, so one broadcast scalar serves all of them.
  const Tensor zeros = broadcast_to(Tensor::zeros({}, logits.dtype()), logits.shape());
  const Tensor negative_loss = sum(weights * sum(focal_loss(logits, zeros), 1));

  const Index positive_count = indices.count();
  std::vector<double> one_hot(positive_count * class_count_);
  for (Index i = 0; i < positive_count; ++i) one_hot[i * class_count_ + positive_labels_[i]] = 1;
  const Tensor positive_loss =
      sum(focal_loss(index_select(logits, 0, indices),
                     Tensor::of({positive_count, class_count_}, one_hot, logits.dtype())));
  return (negative_loss + positive_loss) / std::max<double>(positive_count, 1);
}

}  // namespace falconet
