#include "falconet/models/rcnn/box_head.h"

#include <ranges>

#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"

namespace falconet {
namespace {

/// Proposals are already near their objects, so the deltas are scaled up to about unit variance.
constexpr BoxCoder kRoiBoxCoder{.center_std = 0.1, .size_std = 0.2};
constexpr double kMinDetectionSize = 0.01;  // In input pixels.

/// For each RoI, the weight of its class in a soft label: IoU(predicted box, ground truth) for a
/// positive, and 1 for the background.
std::vector<double> compute_soft_labels(const SampledRois& sampled, const Tensor& pred_deltas) {
  std::vector<Box> proposals;
  for (const Roi& roi : sampled.rois | std::views::take(sampled.ground_truth.size()))
    proposals.push_back(roi.box);
  const std::vector<Box> pred_boxes =
      to_boxes(kRoiBoxCoder.decode(to_tensor(proposals), pred_deltas.detach()));
  std::vector<double> soft_labels(sampled.rois.size(), 1);
  for (auto&& [soft_label, box, object] :
       std::views::zip(soft_labels, pred_boxes, sampled.ground_truth))
    soft_label = iou(box, object->box);
  return soft_labels;
}

}  // namespace

void BoxHeadOptions::bind(Settings& settings) {
  settings.bind("box.pool_size", pool_size, {1, 64}, "RoI pooling resolution of the box head");
  settings.bind("box.width", width, {1, 16384}, "Width of the box head's two hidden layers");
  settings.bind("box.smooth_l1_beta", smooth_l1_beta, {0, 10},
                "Beta of the box head's smooth L1 loss");
  settings.bind("box.iou_scores", iou_scores,
                "Use soft labels: a positive RoI's target score is its predicted box's IoU");
  settings.bind("detect.best_class_only", best_class_only, "Keep only the top class of each RoI");
  settings.bind("detect.min_score", min_score, {0, 1}, "Score threshold for detections");
  settings.bind("detect.nms_iou", nms_iou, {0, 1}, "NMS IoU threshold within a class");
  settings.bind(
      "detect.voting", voting,
      "Box voting: replace each kept box with the weighted mean of the boxes that overlap it");
  settings.bind("detect.max_detections", max_detections, {1, 1e5}, "Maximum detections per image");
}

BoxHead::BoxHead(const BoxHeadOptions& options, const RoiHeadsOptions& roi_options, Index channels,
                 int class_count, Random& random)
    : options_(options),
      roi_options_(roi_options),
      fc6_({{options.pool_size, options.pool_size, channels}, options.width, Activation::relu},
           random),
      fc7_({{options.width}, options.width, Activation::relu}, random),
      classifier_({.inputs = {options.width}, .outputs = 1 + class_count, .deviation = 0.01},
                  random),
      regressor_({.inputs = {options.width}, .outputs = 4 * (1 + class_count), .deviation = 0.001},
                 random) {
  add_module("box_head.fc6", fc6_);
  add_module("box_head.fc7", fc7_);
  add_module("box_predictor.cls_score", classifier_);
  add_module("box_predictor.bbox_pred", regressor_);
}

BoxHead::Outputs BoxHead::forward(const Tensor& pooled) const {
  const Tensor hidden = fc7_(fc6_(pooled));
  const Tensor logits = classifier_(hidden);
  return {logits, reshape(regressor_(hidden), {logits.size(0), logits.size(1), 4})};
}

BoxLosses BoxHead::loss(const Pyramid& features, const SampledRois& sampled,
                        Sampling& sampling) const {
  const Index count = std::ssize(sampled.rois);
  const Index positive_count = std::ssize(sampled.ground_truth);
  std::vector<Index> gt_classes(count, kBackground);
  std::vector<double> loss_weights(count, 1);
  std::vector<double> gt_deltas;
  for (const auto& [i, object] : std::views::enumerate(sampled.ground_truth)) {
    gt_classes[i] = kFirstForeground + object->label;
    loss_weights[i] = object->weight;
    gt_deltas.append_range(kRoiBoxCoder.encode(sampled.rois[i].box, object->box));
  }

  const Outputs outputs = forward(roi_options_.pool(features, sampled.rois, options_.pool_size));
  // Only positives have a regression target, and only for the deltas of their ground-truth class.
  const Tensor pred_deltas =
      slice(select_per_row(outputs.deltas, gt_classes), 0, 0, positive_count);
  const Tensor box_loss = smooth_l1_loss(
      pred_deltas, Tensor::of({positive_count, 4}, gt_deltas, dtype()), options_.smooth_l1_beta);
  Tensor classification_loss = cross_entropy(outputs.logits, gt_classes);
  if (options_.iou_scores) {
    const Tensor soft_labels = Tensor::of({count}, sampling.once([&](const Random&) {
      return compute_soft_labels(sampled, pred_deltas);
    }),
                                          dtype());
    classification_loss =
        soft_labels * classification_loss +
        (1 - soft_labels) * cross_entropy(outputs.logits, std::vector<Index>(count, kBackground));
  }
  const Tensor weights = Tensor::of({count}, loss_weights, dtype());
  return {.classification = mean(weights * classification_loss),
          .box = sum(slice(weights, 0, 0, positive_count) * sum(box_loss, 1)) /
                 std::max<double>(count, 1)};
}

Instances BoxHead::detect(const Pyramid& features, const Tensor& proposals,
                          const Tensor& image_size) const {
  const auto [logits, deltas] = forward(roi_options_.pool(features, proposals, options_.pool_size));
  const Index output_count = logits.size(1);
  const Tensor scores = softmax(logits);
  Tensor is_candidate = (scores > options_.min_score) & (arange(output_count) >= kFirstForeground);
  if (options_.best_class_only)
    is_candidate = is_candidate & (scores >= max(scores, 1, KeepAxis::yes));

  const Tensor indices = flatnonzero(is_candidate);  // Into the R x (1 + K) pairs.
  const Tensor boxes =
      kRoiBoxCoder.decode(index_select(proposals, 0, floor_divide(indices, output_count)),
                          index_select(reshape(deltas, {-1, 4}), 0, indices));
  Instances candidates{.scores = index_select(reshape(scores, {-1}), 0, indices),
                       .labels = remainder(indices, output_count) - kFirstForeground,
                       .boxes = clip_boxes(boxes, image_size).to(dtype())};
  candidates = candidates[find_large_boxes(candidates.boxes, Tensor::full({}, kMinDetectionSize))];

  const Tensor keep_indices = batched_nms(candidates.boxes, candidates.scores, candidates.labels,
                                          {options_.nms_iou, options_.max_detections});
  Instances detections = candidates[keep_indices];
  if (options_.voting) {
    detections.boxes =
        clip_boxes(vote_boxes(candidates.boxes, candidates.scores, candidates.labels, keep_indices),
                   image_size);
  }
  return detections;
}

}  // namespace falconet
