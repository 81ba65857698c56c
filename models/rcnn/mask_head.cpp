#include "falconet/models/rcnn/mask_head.h"

#include <cmath>
#include <ranges>

#include "falconet/layers/ops.h"

namespace falconet {

void MaskHeadOptions::bind(Settings& settings) {
  settings.bind("mask.pool_size", pool_size, {1, 64},
                "RoI pooling resolution of the mask head; masks have twice this resolution");
  settings.bind("mask.width", width, {1, 4096}, "Channels of the mask head");
  settings.bind("mask.convolutions", convolutions, {1, 32},
                "Number of 3 x 3 convolutions in the mask head");
  settings.bind("mask.norm", norm, kNormNames, "Normalization in the mask head");
  settings.bind("mask.targets", targets, {"rounded", "averaged"},
                "Resampling of a ground-truth mask into a target");
  settings.bind("mask.max_regions", max_rois, {1, 1e4},
                "Maximum positive RoIs per image in the mask loss");
  settings.bind("mask.rescore", rescore, "Multiply a detection's score by its mask's expected IoU");
  settings.bind("mask.gain", loss_weight, {0, 100}, "Weight of the mask loss");
  settings.bind("mask.mini_mask_side", mini_mask_size, {0, 1024},
                "Resolution at which ground-truth masks are stored; 0 for the input resolution");
}

Tensor compute_expected_iou(const Tensor& probabilities) {
  constexpr double kEpsilon = 1e-6;
  const Tensor mask = (probabilities > 0.5).to(probabilities.dtype());
  return sum(probabilities * mask, 1) / (sum(maximum(probabilities, mask), 1) + kEpsilon);
}

MaskHead::MaskHead(const MaskHeadOptions& options, const RoiHeadsOptions& roi_options,
                   Index channels, int class_count, Random& random)
    : options_(options),
      roi_options_(roi_options),
      upsample_({.inputs = options.width,
                 .outputs = options.width,
                 .kernel = 2,
                 .stride = 2,
                 .activation = Activation::relu},
                random),
      predictor_(
          {.inputs = options.width, .outputs = 1 + class_count, .kernel = 1, .deviation = 0.01},
          random) {
  for (int i = 0; i < options.convolutions; ++i) {
    const Conv2d::Options conv{.inputs = i == 0 ? channels : options.width,
                               .outputs = options.width,
                               .activation = Activation::relu};
    convs_.emplace_back(ConvNorm::Options{conv, options.norm}, random);
  }
  add_module("mask_head", convs_);
  add_module("mask_predictor.conv5_mask", upsample_);
  add_module("mask_predictor.mask_fcn_logits", predictor_);
}

Tensor MaskHead::forward(Tensor pooled, const Tensor& class_indices) const {
  for (const ConvNorm& conv : convs_) pooled = conv(pooled);
  const Index cell_count = Index{mask_size()} * mask_size();
  const Tensor cells = reshape(upsample_(pooled), {-1, cell_count, options_.width});
  // The predictor has a filter for each class, but each RoI needs only the filter of its own class.
  const Tensor filters = transpose(reshape(predictor_.weight, {options_.width, -1}));
  const Tensor weights = unsqueeze(index_select(filters, 0, class_indices), 2);
  const Tensor biases = unsqueeze(index_select(predictor_.bias, 0, class_indices), 1);
  return squeeze(matmul(cells, weights), 2) + biases;
}

std::vector<double> MaskHead::make_target(const Mask& gt_mask, ImageSize image_size,
                                          const Box& roi) const {
  // Targets are sampled like the features, so that the two are aligned.
  const bool is_rounded = options_.targets == MaskTargets::rounded;
  const RoiMethod method =
      roi_options_.method == RoiMethod::max_pool ? RoiMethod::half_pixel : roi_options_.method;
  std::vector<double> target =
      crop_mask(gt_mask, image_size, roi, {mask_size(), method, is_rounded ? 1 : 0});
  if (is_rounded)
    std::ranges::transform(target, target.begin(), [](double v) { return std::round(v); });
  return target;
}

Tensor MaskHead::loss(const Pyramid& features, const SampledRois& sampled,
                      const Batch& batch) const {
  std::vector<Roi> rois;
  std::vector<Index> gt_classes;
  std::vector<double> gt_masks;
  std::vector<int> roi_counts(batch.samples.size());
  for (const auto& [roi, object] : std::views::zip(sampled.rois, sampled.ground_truth)) {
    if (!object->mask || roi_counts[roi.image]++ >= options_.max_rois) continue;
    rois.push_back(roi);
    gt_classes.push_back(kFirstForeground + object->label);
    gt_masks.append_range(make_target(*object->mask, batch.samples[roi.image].size, roi.box));
  }
  const Tensor logits = forward(roi_options_.pool(features, rois, options_.pool_size),
                                Tensor::from_indices(gt_classes));
  return options_.loss_weight *
         mean(binary_cross_entropy(logits, Tensor::of(logits.shape(), gt_masks, logits.dtype())));
}

Instances MaskHead::add_masks(const Pyramid& features, Instances detections) const {
  const Tensor pooled = roi_options_.pool(features, detections.boxes, options_.pool_size);
  const Tensor probabilities = sigmoid(forward(pooled, detections.labels + kFirstForeground));
  detections.masks = reshape(probabilities, {-1, mask_size(), mask_size()});
  if (!options_.rescore) return detections;
  detections.scores = detections.scores * compute_expected_iou(probabilities);
  return detections[argsort(detections.scores, 0, SortOrder::descending)];
}

}  // namespace falconet
