// YOLOv3 (Redmon and Farhadi 2018) without anchors, with the GIoU and focal losses of
// Stronger-YOLO. Each cell of three feature maps has a few priors, and each prior predicts a box,
// an objectness and class scores.
#pragma once

#include <array>

#include <optional>

#include "falconet/layers/detection/selection.h"
#include "falconet/layers/modules/module_list.h"
#include "falconet/models/backbones/trunk.h"
#include "falconet/models/yolo/loss.h"

namespace falconet {

struct YoloOptions {
  TrunkOptions trunk;
  std::vector<double> widths{128, 256, 512};  ///< The neck's channels at strides 8, 16 and 32.
  int depth = 2;      ///< Pairs of a 3 x 3 and a 1 x 1 convolution in each level of the neck.
  int expansion = 2;  ///< The channel multiplier of the 3 x 3 convolutions.
  double negative_slope = 0.1;  ///< Of the leaky ReLU.
  int priors_per_cell = 3;
  YoloLossOptions loss;
  SelectionOptions selection;
  bool voting = false;

  void bind(Settings& settings);
};

class Yolo : public Model {
 public:
  static constexpr int kFirstLevel = 3;
  static constexpr int kLevelCount = 3;

  Yolo(const YoloOptions& options, const std::vector<Category>& classes, Random& random);

  YoloOutputs forward(const Tensor& pixels) const;
  Losses loss(const Batch& batch, Sampling& sampling) const override;
  Instances detect_image(const ImageInput& input) const override;

  std::vector<Module*> trunks() override { return {trunk_.get()}; }
  std::vector<std::string> class_layers() const override { return {"outputs."}; }

 private:
  /// The layers of one pyramid level.
  struct Level {
    std::optional<ConvNorm> route;  ///< Reduces the coarser level's channels before concatenation.
    ModuleList<ConvNorm> neck;
    std::optional<ConvNorm> branch;
    std::optional<Conv2d> output;
  };

  Tensor apply_block(const ConvNorm& block, const Tensor& x) const;

  YoloOptions options_;
  std::unique_ptr<Trunk> trunk_;
  std::array<Level, kLevelCount> levels_;
};

}  // namespace falconet
