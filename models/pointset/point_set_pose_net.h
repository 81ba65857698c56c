// PointSetNet for pose estimation (Wei et al. 2020). The first stage's anchors are mean poses,
// tiled over every cell. Each refinement stage takes the previous stage's top poses as its anchors.
#pragma once

#include <optional>

#include "falconet/layers/detection/selection.h"
#include "falconet/models/model.h"
#include "falconet/models/pointset/keypoint_heatmaps.h"
#include "falconet/models/pointset/pose_head.h"
#include "falconet/models/pointset/retina.h"

namespace falconet {

struct PointSetPoseNetOptions {
  /// The origin of the first stage's offsets. With the center, this is a center-point detector.
  enum class Start { pose, center };

  RetinaOptions retina;
  int mean_poses = 3;
  PoseAnchorOptions anchors;
  int first_anchor_level = 3;
  Start start = Start::pose;
  PoseHeadOptions first;
  double keypoint_loss_weight = 10;
  int refinement_stage_count = 1;
  int poses_per_stage = 200;      ///< Per image; in training, the positives are added.
  bool refine_on_finest = false;  ///< If false, each pose samples its anchor's level.
  PoseHeadOptions refinement{.matcher = {.positive_oks = 0.7, .negative_oks = 0.5}};
  double heatmap_loss_weight = 0;  ///< 0 disables the heatmaps.
  double heatmap_radius = 0;       ///< For KeypointHeatmaps::refine(); 0 disables it.
  SelectionOptions selection{.nms_threshold = 0.3, .max_detections = 20};

  void bind(Settings& settings);
};

class PointSetPoseNet : public Model {
 public:
  PointSetPoseNet(const PointSetPoseNetOptions& options, const std::vector<Category>& classes,
                  Random& random);

  void fit_to(const DatasetStatistics& statistics) override;
  Losses loss(const Batch& batch, Sampling& sampling) const override;
  Instances detect_image(const ImageInput& input) const override;

  std::vector<Module*> trunks() override { return {&backbone_.trunk()}; }
  std::vector<std::string> class_layers() const override {
    return {"mean_poses", "stages.", "joint_maps."};
  }

 private:
  /// The outputs of the two towers.
  struct Features {
    Pyramid classification, regression;
  };
  struct StageTargets;

  Features extract_features(const Tensor& pixels) const;
  KeypointHeatmaps predict_heatmaps(const Features& features) const;

  /// The first stage's anchors, for image 0.
  PoseAnchors tile_anchors(const Pyramid& features) const;
  /// The first stage's anchors as the origins of its offsets; see PointSetPoseNetOptions::start.
  PoseAnchors get_regression_origins(PoseAnchors anchors) const;
  /// The poses that `stage` regresses from `anchors`, which are the next stage's anchors.
  PoseAnchors regress_poses(Index stage, const Features& features, PoseAnchors anchors) const;

  /// The first stage's targets, and those of the stage after `previous`.
  StageTargets make_first_targets(const Features& features, const Batch& batch) const;
  StageTargets make_next_targets(const StageTargets& previous, const Tensor& previous_logits,
                                 const Features& features, const Batch& batch) const;
  /// `anchors` must be ordered by image.
  StageTargets make_targets(Index stage, const PoseAnchors& anchors, const Batch& batch) const;

  PointSetPoseNetOptions options_;
  Index class_count_;
  Skeleton skeleton_;
  Tensor mean_poses_;  ///< [poses, K, 2]
  RetinaPyramid backbone_;
  Tower class_tower_, shape_tower_;
  ModuleList<PoseHead> stages_;
  std::optional<Conv2d> heatmap_head_;
};

}  // namespace falconet
