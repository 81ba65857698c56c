// What PointSetNet takes from RetinaNet (Lin et al. 2017): a pyramid that extends past the
// backbone's coarsest level, and towers of convolutions that all its levels share.
#pragma once

#include <deque>

#include "falconet/layers/detection/matcher.h"
#include "falconet/layers/modules/module_list.h"
#include "falconet/models/backbones/backbone.h"

namespace falconet {

struct RetinaOptions {
  BackboneOptions backbone{.trunk = {.name = "resnet50"}, .first_level = 3};
  int extra_levels = 2;  ///< Each is a strided convolution of the previous level.
  int tower_depth = 4;

  void bind(Settings& settings);
};

class RetinaPyramid : public Module {
 public:
  RetinaPyramid(const RetinaOptions& options, Random& random);

  /// images: [N, H, W, 3]
  Pyramid operator()(const Tensor& images) const;

  Index channels() const { return backbone_.channels(); }
  Trunk& trunk() { return backbone_.trunk(); }

 private:
  Backbone backbone_;
  ModuleList<Conv2d> extra_;
};

/// 3 x 3 convolutions with group norm. Batch norm would mix the levels' statistics.
class Tower : public Module {
 public:
  Tower(Index channels, int depth, Random& random);
  Pyramid operator()(Pyramid pyramid) const;

 private:
  ModuleList<ConvNorm> layers_;
};

/// The classification targets of a list of anchors. Only positive anchors store a label, so the
/// size does not depend on the class count.
class ClassTargets {
 public:
  explicit ClassTargets(Index class_count) : class_count_(class_count) {}

  /// Appends an anchor. `ground_truth` is that of its image.
  void add(const Match& match, std::span<const Object> ground_truth);

  /// The focal loss of `logits` [anchors, classes], summed over the anchors that are not ignored
  /// and divided by the number of positives. Adds the target tensors to `targets`, as
  /// NAME_negative_weights [anchors], NAME_positive_indices and NAME_positive_labels [positives].
  Tensor compute_loss(const Tensor& logits, const std::string& name, NamedTensors& targets) const;

 private:
  Index class_count_;
  std::vector<double> negative_weights_;  ///< 1 for a negative anchor, and otherwise 0.
  std::vector<Index> positive_indices_, positive_labels_;
};

}  // namespace falconet
