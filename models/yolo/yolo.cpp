#include "falconet/models/yolo/yolo.h"

#include <cmath>

#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"

namespace falconet {

void YoloOptions::bind(Settings& settings) {
  trunk.bind(settings);
  settings.bind("yolo.widths", widths, {2, 4096}, "Channels of the neck at strides 8, 16 and 32");
  require_setting(widths.size() == Yolo::kLevelCount,
                  "setting yolo.widths: expected three numbers");
  settings.bind("yolo.depth", depth, {0, 16},
                "Pairs of a 3 x 3 and a 1 x 1 convolution in each level of the neck");
  settings.bind("yolo.expansion", expansion, {1, 8},
                "Channel multiplier of the neck's 3 x 3 convolutions");
  settings.bind("yolo.leak", negative_slope, {0, 1}, "Negative slope of the neck's leaky ReLU");
  settings.bind("yolo.slots", priors_per_cell, {1, 16}, "Priors (predicted boxes) per cell");
  auto& [scale_limits, scale_overlap, center_radius, ignore_iou] = loss.targets;
  settings.bind("yolo.scale_limits", scale_limits, {1, 1e4},
                "Maximum object size, sqrt(w h), assigned to strides 8 and 16");
  require_setting(scale_limits.size() == 2 && std::ranges::is_sorted(scale_limits),
                  "setting yolo.scale_limits: expected two numbers in ascending order");
  settings.bind("yolo.scale_overlap", scale_overlap, {1, 4},
                "An object within this factor of a size limit is assigned to both levels");
  settings.bind("yolo.reach", center_radius, {0, 8},
                "Center-sampling radius for positives, in cells");
  settings.bind("yolo.ignore_iou", ignore_iou, {0.01, 2},
                "A prediction with this IoU with the ground truth is ignored instead of negative");
  settings.bind("yolo.confidence", loss.confidence, {"one", "iou"},
                "Objectness target of a positive");
  settings.bind("yolo.label_smoothing", loss.label_smoothing, {0, 1},
                "Label smoothing: the fraction of a label that is spread over all classes");
  settings.bind("yolo.box_gain", loss.box_loss_weight, {0, 100}, "Weight of the box loss");
  selection.bind(settings);
  settings.bind(
      "detect.voting", voting,
      "Box voting: replace each kept box with the weighted mean of the boxes that overlap it");
}

Yolo::Yolo(const YoloOptions& options, const std::vector<Category>& classes, Random& random)
    : options_(options), trunk_(make_trunk(options.trunk, Trunk::kLastLevel, random)) {
  add_module("backbone", *trunk_);
  // A plain ReLU is fused into the norm; a leaky ReLU is a separate op.
  const Activation fused = options.negative_slope == 0 ? Activation::relu : Activation::none;
  const auto make_block = [&](Index inputs, Index outputs, Index kernel) {
    return ConvNorm::Options{
        {.inputs = inputs, .outputs = outputs, .kernel = kernel, .activation = fused}};
  };
  const Index values_per_prior = 5 + std::ssize(classes);
  for (int i = 0; i < kLevelCount; ++i) {
    auto& [route, neck, branch, output] = levels_[i];
    const Index width = std::lround(options.widths[i]);
    const Index expanded = options.expansion * width;
    Index inputs = trunk_->stage_channels()[kFirstLevel - Trunk::kFirstLevel + i];
    if (i + 1 < kLevelCount) {
      add_module(fmt::format("routes.{}", i),
                 route.emplace(make_block(std::lround(options.widths[i + 1]), width, 1), random));
      inputs += width;
    }
    neck.emplace_back(make_block(inputs, width, 1), random);
    for (int pair = 0; pair < options.depth; ++pair) {
      neck.emplace_back(make_block(width, expanded, 3), random);
      neck.emplace_back(make_block(expanded, width, 1), random);
    }
    add_module(fmt::format("necks.{}", i), neck);
    add_module(fmt::format("branches.{}", i),
               branch.emplace(make_block(width, expanded, 3), random));

    const Conv2d::Options predictor{.inputs = expanded,
                                    .outputs = options.priors_per_cell * values_per_prior,
                                    .kernel = 1,
                                    .deviation = 0.01};
    add_module(fmt::format("outputs.{}", i), output.emplace(predictor, random));
    // The initial objectness is 0.01, and each class probability is about 1 / classes.
    const Tensor bias = reshape(output->bias.detach(), {options.priors_per_cell, values_per_prior});
    slice(bias, 1, 4, 5).copy_from(Tensor::full({}, kRareLogit));
    slice(bias, 1, 5, values_per_prior).copy_from(Tensor::full({}, -std::log(classes.size())));
  }
}

Tensor Yolo::apply_block(const ConvNorm& block, const Tensor& x) const {
  return options_.negative_slope == 0 ? block(x) : leaky_relu(block(x), options_.negative_slope);
}

YoloOutputs Yolo::forward(const Tensor& pixels) const {
  const std::vector<Tensor> stages = (*trunk_)(pixels.to(dtype()));
  Pyramid head_outputs{std::vector<Tensor>(kLevelCount), kFirstLevel};
  Tensor coarser;
  for (int i = kLevelCount - 1; i >= 0; --i) {
    const auto& [route, neck, branch, output] = levels_[i];
    Tensor x = stages[kFirstLevel - Trunk::kFirstLevel + i];
    if (route)
      x = concatenate({upsample_nearest(apply_block(*route, coarser), {x.size(1), x.size(2)}), x},
                      -1);
    for (const ConvNorm& block : neck) x = apply_block(block, x);
    head_outputs.maps[i] = (*output)(apply_block(*branch, x));
    coarser = x;
  }
  const SlotGrid grid(head_outputs, options_.priors_per_cell);
  return {grid, grid.flatten(head_outputs.maps)};
}

Losses Yolo::loss(const Batch& batch, Sampling& sampling) const {
  return compute_yolo_loss(forward(batch.pixels), batch, options_.loss, sampling);
}

Instances Yolo::detect_image(const ImageInput& input) const {
  const YoloOutputs outputs = forward(input.pixels);
  const Candidates candidates = best_candidates(
      sigmoid(outputs.objectness_logits) * sigmoid(outputs.class_logits), options_.selection);
  const auto& [prior_indices, labels, scores] = candidates;
  const Tensor log_distances = index_select(select(outputs.log_distances, 0, 0), 0, prior_indices);
  const Tensor boxes =
      clip_boxes(decode_yolo_boxes(outputs.grid.locate(prior_indices), log_distances), input.size);

  const Tensor keep_indices = distinct_candidates(candidates, boxes, options_.selection);
  Instances detections = Instances{scores, labels, boxes}[keep_indices];
  if (options_.voting)
    detections.boxes = clip_boxes(vote_boxes(boxes, scores, labels, keep_indices), input.size);
  return detections;
}

}  // namespace falconet
