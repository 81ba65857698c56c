// Grasp detection from several modalities of one scene (Wang Yong and Chen Huixi).
//
//   RGB    -> ResNet -+
//   depth  -> ResNet -+-> concatenate -> three 1 x 1 convolutions -> (S, x, y, w, h, theta)
//   third  -> ResNet -+                                              for each prior of each cell
#pragma once

#include "falconet/layers/modules/module_list.h"
#include "falconet/layers/ops/image/roi.h"
#include "falconet/models/backbones/trunk.h"
#include "falconet/models/grasp/targets.h"
#include "falconet/models/model.h"

namespace falconet {

struct GraspOptions {
  TrunkOptions trunk;
  /// The output stride is 2^first_level. Coarser stages, up to last_level, are upsampled to it.
  int first_level = 4;
  int last_level = 4;  ///< 4 omits the ResNet's last stage.
  int width = 1024;
  GraspTargetOptions targets;
  int anchors = 6;  ///< Priors per cell in the anchor head. The direct head has two.
  double ranking_weight = 0;
  bool consensus = false;  ///< Flip test-time augmentation with voting; see voting.h.
  double nms_iou = 0.25;
  int max_grasps = 20;

  void bind(Settings& settings);
};

class GraspNet : public Model {
 public:
  GraspNet(const GraspOptions& options, std::vector<Stream> streams, Random& random);

  /// [N, H, W, 3 x streams] -> [N, rows, columns, channels of all streams]
  Tensor extract_features(const Tensor& pixels) const;
  /// [N, rows, columns, channels] -> [N, rows, columns, 6 x priors per cell]
  Tensor apply_head(const Tensor& features) const;

  Losses loss(const Batch& batch, Sampling& sampling) const override;
  Instances detect_image(const ImageInput& input) const override;

  std::vector<Module*> trunks() override;
  std::vector<std::string> class_layers() const override { return {}; }

 private:
  struct Outputs {
    Pyramid head_outputs;  ///< The head's output, as one level.
    Tensor logits;         ///< [N, priors]; the confidence S is their sigmoid.
    Tensor deltas;         ///< [N, priors, 5]; see grid.h.
  };

  Outputs forward(const Tensor& pixels) const;
  GraspGrid make_grid(const Outputs& outputs) const;
  Index priors_per_cell() const {
    return options_.targets.head == GraspHead::direct ? 2 : options_.anchors;
  }

  GraspOptions options_;
  std::vector<Stream> streams_;
  std::vector<std::unique_ptr<Trunk>> trunks_;  ///< One for each stream.
  ModuleList<ConvNorm> hidden_;
  Conv2d output_;
};

}  // namespace falconet
