#include "falconet/models/rcnn/rcnn.h"

#include <ranges>

#include "falconet/layers/ops.h"

namespace falconet {
namespace {

/// "anchors": rows of level, batch index, row, column and index in the cell. "rois": rows of batch
/// index, x1, y1, x2, y2.
NamedTensors make_sample_tables(const SampledAnchors& anchors, const SampledRois& rois) {
  std::vector<Index> anchor_rows;
  for (const auto& [cell, index] : std::views::zip(anchors.cells, anchors.indices_in_cell))
    anchor_rows.insert(anchor_rows.end(), {cell.level, cell.image, cell.row, cell.column, index});
  std::vector<double> roi_rows;
  for (const auto& [image, box] : rois.rois)
    roi_rows.insert(roi_rows.end(), {static_cast<double>(image), box.x1, box.y1, box.x2, box.y2});
  return {{"anchors", reshape(Tensor::from_indices(anchor_rows), {std::ssize(anchors.cells), 5})},
          {"rois", Tensor::of({std::ssize(rois.rois), 5}, roi_rows, DType::float64)}};
}

}  // namespace

void RcnnOptions::bind(Settings& settings) {
  backbone.bind(settings);
  settings.bind("rpn.extra_level", extra_rpn_level,
                "Add an RPN level at twice the coarsest stride");
  rpn.bind(settings);
  roi_heads.bind(settings);
  box.bind(settings);
  if (mask) mask->bind(settings);
}

Rcnn::Rcnn(const RcnnOptions& options, const std::vector<Category>& classes, Random& random)
    : options_(options),
      backbone_(options.backbone, random),
      rpn_(options.rpn, backbone_.channels(),
           options.backbone.levels() + (options.extra_rpn_level ? 1 : 0), random),
      box_head_(options.box, options.roi_heads, backbone_.channels(),
                static_cast<int>(classes.size()), random) {
  add_module("backbone", backbone_);
  add_module("rpn", rpn_);
  add_module("roi_heads", box_head_);
  if (!options.mask) return;
  add_module("roi_heads", mask_head_.emplace(*options.mask, options.roi_heads, backbone_.channels(),
                                             static_cast<int>(classes.size()), random));
}

Losses Rcnn::loss(const Batch& batch, Sampling& sampling) const {
  const Pyramid features = backbone_(batch.pixels);
  const std::vector<Tensor> rpn_features = get_rpn_features(features);

  // The first stage trains on a sample of the anchors.
  const SampledAnchors& anchors = sampling.once([&](const Random& random) {
    return rpn_.sample_anchors(rpn_features, rpn_.anchors(rpn_features, batch), batch, random);
  });
  const RpnLosses rpn_losses = rpn_.loss(rpn_features, anchors);

  // The second stage trains on a sample of the proposals.
  const SampledRois& rois = sampling.once([&](Random random) {
    return label_and_sample_proposals(propose(rpn_features, batch), batch, options_.roi_heads,
                                      random);
  });
  const BoxLosses box_losses = box_head_.loss(features, rois, sampling);

  Losses losses{.terms = {{"rpn_objectness", rpn_losses.objectness},
                          {"rpn_box", rpn_losses.box},
                          {"class", box_losses.classification},
                          {"box", box_losses.box}},
                .positives = std::ssize(rois.ground_truth),
                .targets = make_sample_tables(anchors, rois)};
  if (mask_head_) losses.terms.push_back({"mask", mask_head_->loss(features, rois, batch)});
  return losses;
}

Instances Rcnn::detect_image(const ImageInput& input) const {
  const Pyramid features = backbone_(input.pixels);
  const Proposals proposals = rpn_.propose(get_rpn_features(features), {&input, 1}).front();
  Instances detections = box_head_.detect(features, proposals.boxes, input.size);
  if (input.min_score > 0)
    detections = detections[flatnonzero(detections.scores >= input.min_score)];
  // The mask head pools from the detected boxes, not from the proposals.
  return mask_head_ ? mask_head_->add_masks(features, detections) : detections;
}

RcnnIntermediates Rcnn::inspect(const Batch& batch) const {
  const NoGrad no_grad;
  const Pyramid features = backbone_(batch.pixels);
  const std::vector<Tensor> rpn_features = get_rpn_features(features);
  return {features, rpn_.anchors(rpn_features, batch), propose(rpn_features, batch)};
}

std::vector<Tensor> Rcnn::get_rpn_features(const Pyramid& features) const {
  std::vector<Tensor> levels = features.maps;
  if (options_.extra_rpn_level)
    levels.push_back(max_pool2d(levels.back(), {.kernel = 1, .stride = 2}));
  return levels;
}

std::vector<Proposals> Rcnn::propose(const std::vector<Tensor>& rpn_features,
                                     const Batch& batch) const {
  std::vector<ImageInput> images(batch.samples.size());
  for (Index i = 0; i < std::ssize(images); ++i) images[i] = get_image_input(batch, i);
  return rpn_.propose(rpn_features, images);
}

}  // namespace falconet
