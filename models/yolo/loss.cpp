#include "falconet/models/yolo/loss.h"

#include <cmath>
#include <ranges>

#include "falconet/core/structures/tensor_conversion.h"
#include "falconet/layers/ops.h"
#include "falconet/models/parallel_map.h"

namespace falconet {
namespace {

/// The targets of a batch. The R positives are indexed over the N x P priors.
struct YoloBatchTargets {
  Tensor objectness, objectness_weights;  // [N, P, 1]
  Tensor positive_indices;                // int64 [R]
  Tensor boxes, box_weights;              // [R, 4] and [R]
  Tensor classes, class_weights;          // [R, classes] and [R, 1]
};

YoloBatchTargets make_yolo_targets(const YoloOutputs& outputs, const Tensor& pred_boxes,
                                   const Batch& batch, const YoloLossOptions& options) {
  const auto boxes_by_image =
      parallel_map(batch.samples, [&](Index i) { return to_boxes(select(pred_boxes, 0, i)); });
  const auto assignments = parallel_map(batch.samples, [&](Index i) {
    return assign_yolo_targets(outputs.grid, batch.samples[i].objects, boxes_by_image[i],
                               options.targets);
  });

  const Index class_count = outputs.class_logits.size(2);
  std::vector<double> objectness(outputs.objectness_logits.count());
  std::vector<double> objectness_weights, box_weights, classes, class_weights;
  std::vector<Index> positive_indices;
  std::vector<Box> gt_boxes;
  for (const auto& [image, sample] : std::views::enumerate(batch.samples)) {
    const auto& [positives, weights] = assignments[image];
    objectness_weights.append_range(weights);
    for (const auto& [prior_index, object_index] : positives) {
      const Object& ground_truth = sample.objects[object_index];
      positive_indices.push_back(image * outputs.grid.size() + prior_index);
      objectness[positive_indices.back()] =
          options.confidence == YoloLossOptions::Confidence::one
              ? 1
              : iou(boxes_by_image[image][prior_index], ground_truth.box);
      gt_boxes.push_back(ground_truth.box);
      box_weights.push_back(ground_truth.weight *
                            compute_box_loss_weight(ground_truth.box, sample.size));
      for (Index label = 0; label < class_count; ++label) {
        classes.push_back(std::lerp(label == ground_truth.label ? 1.0 : 0.0, 1.0 / class_count,
                                    options.label_smoothing));
      }
      class_weights.push_back(ground_truth.weight);
    }
  }
  const Index count = std::ssize(positive_indices);
  const DType dtype = pred_boxes.dtype();
  return {.objectness = Tensor::of(outputs.objectness_logits.shape(), objectness, dtype),
          .objectness_weights =
              Tensor::of(outputs.objectness_logits.shape(), objectness_weights, dtype),
          .positive_indices = Tensor::from_indices(positive_indices),
          .boxes = to_tensor(gt_boxes, dtype),
          .box_weights = Tensor::of({count}, box_weights, dtype),
          .classes = Tensor::of({count, class_count}, classes, dtype),
          .class_weights = Tensor::of({count, 1}, class_weights, dtype)};
}

}  // namespace

YoloOutputs::YoloOutputs(SlotGrid grid, const Tensor& head_outputs)
    : grid(std::move(grid)),
      log_distances(slice(head_outputs, 2, 0, 4)),
      objectness_logits(slice(head_outputs, 2, 4, 5)),
      class_logits(slice(head_outputs, 2, 5, head_outputs.size(2))) {}

Tensor decode_yolo_boxes(const PriorLocations& priors, const Tensor& log_distances) {
  constexpr double kMaxLogDistance = 10;  // An untrained network's output could overflow exp().
  const DType dtype = log_distances.dtype();
  const Tensor centers = concatenate({priors.centers, priors.centers}, 1).to(dtype);
  const Tensor steps = priors.strides.to(dtype) * Tensor::of({4}, {-1, -1, 1, 1}, dtype);
  return centers + steps * exp(clamp(log_distances, -kMaxLogDistance, kMaxLogDistance));
}

Losses compute_yolo_loss(const YoloOutputs& outputs, const Batch& batch,
                         const YoloLossOptions& options, Sampling& sampling) {
  const Tensor pred_boxes = decode_yolo_boxes(outputs.grid.locate_all(), outputs.log_distances);
  // The targets depend on the predicted boxes, but no gradient flows through them.
  const YoloBatchTargets& targets = sampling.once([&](const Random&) {
    return make_yolo_targets(outputs, pred_boxes.detach(), batch, options);
  });
  const auto select_positives = [&](const Tensor& x) {
    return index_select(reshape(x, {-1, x.size(2)}), 0, targets.positive_indices);
  };

  const Tensor box_loss =
      targets.box_weights * giou_loss(select_positives(pred_boxes), targets.boxes);
  const Tensor objectness_loss =
      targets.objectness_weights *
      focal_confidence_loss(outputs.objectness_logits, targets.objectness);
  const Tensor class_loss =
      targets.class_weights *
      binary_cross_entropy(select_positives(outputs.class_logits), targets.classes);
  const auto batch_size = static_cast<double>(batch.samples.size());
  return {.terms = {{"box", options.box_loss_weight * sum(box_loss) / batch_size},
                    {"confidence", sum(objectness_loss) / batch_size},
                    {"class", sum(class_loss) / batch_size}},
          .positives = targets.positive_indices.count(),
          .targets = {{"objectness", targets.objectness},
                      {"objectness_weights", targets.objectness_weights},
                      {"positive_indices", targets.positive_indices},
                      {"boxes", targets.boxes},
                      {"box_weights", targets.box_weights},
                      {"classes", targets.classes},
                      {"class_weights", targets.class_weights}}};
}

}  // namespace falconet
