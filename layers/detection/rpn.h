// The region proposal network (Ren et al. 2015, sec. 3.1). A small convolutional head predicts an
// objectness logit and four box deltas for each anchor; the top decoded anchors are the proposals.
#pragma once

#include "falconet/core/base/settings.h"
#include "falconet/layers/detection/anchors.h"
#include "falconet/layers/detection/box_coder.h"
#include "falconet/layers/detection/instances.h"
#include "falconet/layers/detection/sampler.h"
#include "falconet/layers/modules/layers.h"
#include "falconet/layers/ops/image/pool.h"

namespace falconet {

struct ProposalLimits {
  int pre_nms_top_k;   ///< Per level.
  int post_nms_top_k;  ///< Per image.
};

struct RpnOptions {
  int channels = 256;
  std::vector<double> anchor_sizes{32, 64, 128, 256, 512};  ///< Divided evenly among the levels.
  std::vector<double> aspect_ratios{0.5, 1, 2};
  AnchorPlacement anchor_placement = AnchorPlacement::centre;
  MatcherOptions matcher{
      .positive_iou = 0.7, .negative_iou = 0.3, .allow_low_quality_matches = true};
  SamplerOptions sampler{.count = 256, .positive_fraction = 0.5};
  ProposalLimits training{2000, 2000};
  ProposalLimits inference{1000, 1000};
  double nms_iou = 0.7;
  double min_size = 0;  ///< In pixels of the original image.

  void bind(Settings& settings);
};

/// The proposals of one image, in descending order of objectness; there may be none.
struct Proposals {
  Tensor boxes;              ///< float64 [R, 4]
  Tensor objectness_logits;  ///< [R]
};

/// The anchors of a batch that are in the loss, with the positives first.
struct SampledAnchors {
  std::vector<LevelCell> cells;
  std::vector<Index> indices_in_cell;
  std::vector<double> gt_deltas;  ///< [positives, 4]

  Index positive_count() const { return std::ssize(gt_deltas) / 4; }
};

struct RpnLosses {
  Tensor objectness, box;
};

class Rpn : public Module {
 public:
  /// The anchors of each level.
  using Anchors = std::vector<std::vector<Box>>;

  Rpn(const RpnOptions& options, Index in_channels, Index level_count, Random& random);

  Anchors anchors(const std::vector<Tensor>& feature_maps, const Batch& batch) const;

  /// The proposals of each image. No gradient flows through them.
  std::vector<Proposals> propose(const std::vector<Tensor>& feature_maps,
                                 std::span<const ImageInput> images) const;

  SampledAnchors sample_anchors(const std::vector<Tensor>& feature_maps, const Anchors& anchors,
                                const Batch& batch, const Random& random) const;
  RpnLosses loss(const std::vector<Tensor>& feature_maps, const SampledAnchors& sampled) const;

 private:
  /// The head's outputs on one level.
  struct LevelOutputs {
    Tensor logits;  ///< [N, H, W, anchors per cell]
    Tensor deltas;  ///< [N, H, W, anchors per cell x 4]
  };

  Proposals select_proposals(std::span<const LevelOutputs> levels, Index batch_index,
                             const ImageInput& image) const;

  std::span<const double> get_anchor_sizes(Index level) const {
    return std::span(options_.anchor_sizes).subspan(level * sizes_per_level_, sizes_per_level_);
  }

  RpnOptions options_;
  Index sizes_per_level_;
  Index anchors_per_cell_;
  Conv2d conv_, objectness_, deltas_;
};

}  // namespace falconet
