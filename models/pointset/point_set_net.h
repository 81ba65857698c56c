// PointSetNet for boxes and masks (Wei et al. 2020). An anchor is a set of points on the border of
// a box. One tower classifies it, one regresses its two corners to the object's box, and one
// regresses all its points to the object's contour.
#pragma once

#include <optional>

#include "falconet/layers/detection/point_set.h"
#include "falconet/layers/detection/selection.h"
#include "falconet/layers/detection/slot_grid.h"
#include "falconet/models/model.h"
#include "falconet/models/pointset/contour_head.h"
#include "falconet/models/pointset/retina.h"

namespace falconet {

struct PointSetNetOptions {
  RetinaOptions retina;
  std::vector<double> anchor_sizes{4, 5.04, 6.35};  ///< In strides: 4 x 2^(k / 3).
  std::vector<double> aspect_ratios{0.5, 1, 2};
  MatcherOptions matcher{
      .positive_iou = 0.6, .negative_iou = 0.4, .allow_low_quality_matches = true};
  bool masks = true;
  int points = 36;
  ContourMatching matching = ContourMatching::corner_projection;
  double contour_loss_weight = 0.1;
  ContourOptions contour;
  SelectionOptions selection;

  void bind(Settings& settings);
};

class PointSetNet : public Model {
 public:
  PointSetNet(const PointSetNetOptions& options, const std::vector<Category>& classes,
              Random& random);

  Losses loss(const Batch& batch, Sampling& sampling) const override;
  Instances detect_image(const ImageInput& input) const override;

  std::vector<Module*> trunks() override { return {&backbone_.trunk()}; }
  std::vector<std::string> class_layers() const override { return {"class_output."}; }

 private:
  struct Targets {
    ClassTargets classes;
    std::vector<Index> batch_indices, anchor_indices;  ///< Of each positive.
    OffsetTargets corners, contours;
  };

  /// A tower and an output convolution, which predict an offset for each point of each anchor.
  class OffsetHead : public Module {
   public:
    OffsetHead(Index channels, int depth, Index anchors_per_cell, Index point_count,
               Random& random);

    /// [R, points, 2], in anchor widths and heights. batch_indices: int64 [R]
    Tensor operator()(const Pyramid& features, const PriorLocations& anchors,
                      const Tensor& batch_indices) const;

   private:
    Index anchors_per_cell_, point_count_;
    Tower tower_;
    Conv2d output_;
  };

  Index anchors_per_cell() const;
  /// float64 [R, 4]
  Tensor get_anchor_boxes(const PriorLocations& priors) const;
  /// The class logits: [N, anchors, classes].
  Tensor classify(const Pyramid& features, const SlotGrid& grid) const;
  Targets make_targets(const std::vector<Box>& anchors, const Batch& batch) const;

  PointSetNetOptions options_;
  Index class_count_;
  RetinaPyramid backbone_;
  Tower class_tower_;
  Conv2d class_output_;
  OffsetHead box_head_;
  // A model with masks has exactly one of these two heads.
  std::optional<OffsetHead> point_offset_head_;
  std::optional<ContourHead> contour_head_;
};

}  // namespace falconet
