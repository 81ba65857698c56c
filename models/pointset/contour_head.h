// A refinement stage for masks, like the paper's for keypoints: the first stage's box is the
// anchor, and its points are regressed from features at the positions where they could land.
//
// The lines along which the side points move form a grid over the box. A small network scores each
// grid node, and each point is the soft-argmax of the nodes on its line. A corner, which may move
// in both directions, is the soft-argmax of the whole grid.
#pragma once

#include "falconet/core/base/settings.h"
#include "falconet/core/structures/batch.h"
#include "falconet/layers/modules/layers.h"
#include "falconet/layers/modules/module_list.h"
#include "falconet/layers/ops/image/roi.h"
#include "falconet/models/pointset/offsets.h"

namespace falconet {

struct ContourOptions {
  int convolutions = 0;  ///< 0 disables the stage.
  int width = 48;
  int rois_per_image = 6;  ///< RoIs per image in training.

  void bind(Settings& settings);
};

struct ContourTargets {
  std::vector<Roi> anchors;
  OffsetTargets points;
};

class ContourHead : public Module {
 public:
  ContourHead(const ContourOptions& options, Index channels, int point_count, Random& random);

  /// The anchors are ground-truth boxes, jittered by about the first stage's error.
  ContourTargets sample_targets(const Batch& batch, Random random) const;

  /// The L1 loss of each anchor's points, averaged over the anchors. Adds the target tensors to
  /// `named_targets`.
  Tensor loss(const Pyramid& features, const ContourTargets& targets,
              NamedTensors& named_targets) const;

  /// The polygon [R, points, 2] in each of one image's `boxes` [R, 4].
  Tensor predict_polygons(const Pyramid& features, const Tensor& boxes) const;

 private:
  /// The number of nodes along each side of the grid.
  int grid_size() const { return point_count_ / 4 + 1; }
  /// How far the RoI whose bins are centered on the nodes extends past the anchor, in anchor sizes.
  double half_bin() const { return 0.5 / (grid_size() - 1); }

  /// pooled: [R, grid_size, grid_size, C] -> [R, points, 2], as fractions of the anchor.
  Tensor forward(Tensor pooled) const;

  /// The index of each point's x and y in the concatenation of: the y of each column's top and
  /// bottom point, the x of each row's right and left point, the corners' x, the corners' y, and
  /// the nodes' own coordinates.
  std::vector<Index> get_coordinate_indices() const;

  int point_count_, rois_per_image_;
  ModuleList<ConvNorm> layers_;
  Conv2d output_;
};

}  // namespace falconet
