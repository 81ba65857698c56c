#include "falconet/models/grasp/grasp_net.h"

#include <cmath>
#include <numeric>
#include <ranges>

#include "falconet/layers/detection/selection.h"
#include "falconet/layers/detection/slot_grid.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/resampling.h"
#include "falconet/models/grasp/voting.h"
#include "falconet/models/parallel_map.h"

namespace falconet {
namespace {

constexpr double kSmoothL1Beta = 1.0 / 9;
constexpr Index kCandidatesPerGrasp = 10;
constexpr Index kVotersPerFlip = 30;

/// The targets of a batch. The R positives are indexed over the N x P priors.
struct GraspBatchTargets {
  Tensor positive_indices;  // int64 [R]
  Tensor deltas;            // [R, 5]
  Tensor confidences;       // [N, P]
};

GraspBatchTargets make_grasp_targets(const GraspGrid& grid, const Tensor& pred_deltas,
                                     const Batch& batch, const GraspTargetOptions& options) {
  const auto assignments = parallel_map(batch.samples, [&](Index i) {
    return assign_grasp_targets(grid, batch.samples[i].grasps, select(pred_deltas, 0, i).values(),
                                options);
  });
  std::vector<Index> positive_indices;
  std::vector<double> deltas, confidences;
  for (const auto& [positives, image_confidences] : assignments) {
    for (const auto& [prior_index, gt_deltas] : positives) {
      positive_indices.push_back(std::ssize(confidences) + prior_index);
      deltas.append_range(gt_deltas);
    }
    confidences.append_range(image_confidences);
  }
  return {Tensor::from_indices(positive_indices),
          Tensor::of({std::ssize(positive_indices), 5}, deltas, pred_deltas.dtype()),
          Tensor::of(pred_deltas.shape().erase(2), confidences, pred_deltas.dtype())};
}

/// The grasps [R, 5], in float64, that `deltas` [R, 5] encode relative to the anchors of `priors`.
Tensor decode_grasps(const GraspGrid& grid, const PriorLocations& priors, const Tensor& deltas) {
  const Tensor d = deltas.to(DType::float64);
  const Tensor centers = priors.centers + slice(d, 1, 0, 2) * grid.stride;
  const Tensor sizes = grid.anchor(0).w * exp(clamp(slice(d, 1, 2, 4), -GraspGrid::kMaxLogSize,
                                                    GraspGrid::kMaxLogSize));
  const Tensor angles =
      (unsqueeze(priors.indices_in_cell, 1) + slice(d, 1, 4, 5)) * grid.angle_step();
  return concatenate({centers, sizes, wrap_angles(angles)}, 1);
}

}  // namespace

void GraspOptions::bind(Settings& settings) {
  trunk.bind(settings);
  settings.bind("backbone.first_level", first_level, {2, 5},
                "Finest backbone level that the head reads; its stride is 2^level");
  settings.bind("backbone.last_level", last_level, {2, 5},
                "Coarsest backbone level that the head reads");
  require_setting(first_level <= last_level,
                  "setting backbone.first_level: {} is above backbone.last_level", first_level);
  settings.bind("grasp.width", width, {2, 8192},
                "Channels of the head's first layer; the second has half as many");
  settings.bind("grasp.head", targets.head, {"direct", "anchors"},
                "Head type: two directly regressed rectangles per cell, or oriented anchors");
  settings.bind("grasp.anchors", anchors, {2, 36}, "Oriented anchors per cell");
  settings.bind("grasp.confidence", targets.confidence, {"blend", "iou", "one", "success"},
                "Confidence target");
  settings.bind("grasp.reach", targets.center_radius, {0.5, 4},
                "Center-sampling radius for positives, in cells");
  settings.bind("grasp.ranking_weight", ranking_weight, {0, 100},
                "Weight of the ranking loss, which puts correct grasps first");
  settings.bind("detect.consensus", consensus,
                "Rescore grasps by voting over four flips of the image");
  settings.bind("detect.nms_iou", nms_iou, {0, 1}, "IoU threshold of rotated NMS");
  settings.bind("detect.max_detections", max_grasps, {1, 1e4}, "Maximum grasps per image");
}

GraspNet::GraspNet(const GraspOptions& options, std::vector<Stream> streams, Random& random)
    : options_(options),
      streams_(std::move(streams)),
      output_({.inputs = options.width / 2,
               .outputs = 6 * priors_per_cell(),
               .kernel = 1,
               .deviation = 0.01},
              random) {
  for (size_t i = 0; i < streams_.size(); ++i) {
    add_module(fmt::format("streams.{}", i),
               *trunks_.emplace_back(make_trunk(options.trunk, options.last_level, random)));
  }
  const std::vector<Index>& stage_channels = trunks_.front()->stage_channels();
  Index channels = std::ssize(trunks_) *
                   std::reduce(stage_channels.begin() + (options.first_level - Trunk::kFirstLevel),
                               stage_channels.end());
  for (int i = 0; i < 2; ++i) {
    const Conv2d::Options conv{.inputs = channels,
                               .outputs = options.width >> i,
                               .kernel = 1,
                               .activation = Activation::relu};
    hidden_.emplace_back(ConvNorm::Options{conv}, random);
    channels = conv.outputs;
  }
  add_module("head", hidden_);
  add_module("head.2", output_);
  select(reshape(output_.bias.detach(), {-1, 6}), 1, 0).copy_from(Tensor::full({}, kRareLogit));
}

std::vector<Module*> GraspNet::trunks() {
  std::vector<Module*> modules;
  modules.reserve(trunks_.size());
  for (const auto& trunk : trunks_) modules.push_back(trunk.get());
  return modules;
}

Tensor GraspNet::extract_features(const Tensor& pixels) const {
  require(pixels.size(-1) == 3 * std::ssize(trunks_),
          "GraspNet: expected 3 channels for each of {} streams, but the input is {}",
          trunks_.size(), pixels.shape());
  std::vector<Tensor> feature_maps;
  for (const auto& [i, trunk] : std::views::enumerate(trunks_)) {
    const std::vector<Tensor> stages = (*trunk)(slice(pixels, -1, 3 * i, 3 * i + 3).to(dtype()));
    const auto levels = std::span(stages).subspan(options_.first_level - Trunk::kFirstLevel);
    feature_maps.push_back(levels[0]);
    for (const Tensor& coarser : levels.subspan(1))
      feature_maps.push_back(upsample_bilinear(coarser, {levels[0].size(1), levels[0].size(2)}));
  }
  return concatenate(feature_maps, -1);
}

Tensor GraspNet::apply_head(const Tensor& features) const {
  return output_(hidden_[1](hidden_[0](features)));
}

GraspNet::Outputs GraspNet::forward(const Tensor& pixels) const {
  const Tensor head_outputs = apply_head(extract_features(pixels));
  const Tensor priors = reshape(
      head_outputs,
      {head_outputs.size(0), head_outputs.size(1) * head_outputs.size(2) * priors_per_cell(), 6});
  // tanh bounds the center's offset by the center-sampling radius.
  const double radius = options_.targets.center_radius;
  const Tensor center_deltas = radius * tanh(slice(priors, 2, 1, 3) / radius);
  return {{{head_outputs}, options_.first_level},
          select(priors, 2, 0).contiguous(),
          concatenate({center_deltas, slice(priors, 2, 3, 6)}, 2)};
}

GraspGrid GraspNet::make_grid(const Outputs& outputs) const {
  const Tensor& head_outputs = outputs.head_outputs.maps[0];
  return {{head_outputs.size(1), head_outputs.size(2)},
          priors_per_cell(),
          outputs.head_outputs.stride(0)};
}

Losses GraspNet::loss(const Batch& batch, Sampling& sampling) const {
  const Outputs outputs = forward(batch.pixels);
  // The targets depend on the predicted grasps, but no gradient flows through them.
  const GraspBatchTargets& targets = sampling.once([&](const Random&) {
    return make_grasp_targets(make_grid(outputs), outputs.deltas.detach(), batch, options_.targets);
  });

  const double normalizer = std::max<double>(targets.positive_indices.count(), 1);
  const Tensor pred_deltas =
      index_select(reshape(outputs.deltas, {-1, 5}), 0, targets.positive_indices);
  const Tensor rectangle_loss = smooth_l1_loss(pred_deltas, targets.deltas, kSmoothL1Beta);
  Losses losses{
      .terms = {{"confidence",
                 sum(binary_cross_entropy(outputs.logits, targets.confidences)) / normalizer},
                {"rectangle", sum(rectangle_loss) / normalizer}},
      .positives = targets.positive_indices.count(),
      .targets = {{"positive_indices", targets.positive_indices},
                  {"deltas", targets.deltas},
                  {"confidences", targets.confidences}}};
  if (options_.ranking_weight > 0) {
    // A robot executes only the top grasp. This is the negative log-probability that a prior
    // sampled from the softmax of an image's logits is correct.
    const Tensor probability = sum(softmax(outputs.logits) * targets.confidences, 1);
    const Tensor has_ground_truth = sum(targets.confidences, 1) > 0;
    losses.terms.push_back(
        {"ranking", -options_.ranking_weight * mean(has_ground_truth * log(probability + 1e-8))});
  }
  return losses;
}

Instances GraspNet::detect_image(const ImageInput& input) const {
  const std::vector<Flip> flips =
      options_.consensus
          ? std::vector<Flip>{{false, false}, {true, false}, {false, true}, {true, true}}
          : std::vector<Flip>(1);
  std::vector<Tensor> images;
  images.reserve(flips.size());
  for (const Flip& flip : flips) images.push_back(flip.apply_to_pixels(input.pixels, streams_));
  const Outputs outputs = forward(concatenate(images, 0));

  const SlotGrid priors(outputs.head_outputs, priors_per_cell());
  const Index top_k =
      options_.consensus ? kVotersPerFlip : kCandidatesPerGrasp * options_.max_grasps;
  std::vector<Tensor> logits, grasps;
  for (const auto& [i, flip] : std::views::enumerate(flips)) {
    const auto [top_logits, indices] = topk(select(outputs.logits, 0, i), top_k);
    const Tensor deltas = index_select(select(outputs.deltas, 0, i), 0, indices);
    logits.push_back(top_logits);
    grasps.push_back(
        flip.apply_to_grasps(decode_grasps(make_grid(outputs), priors.locate(indices), deltas),
                             get_spatial_size(input.pixels)));
  }
  Instances candidates{.scores = sigmoid(concatenate(logits, 0)), .grasps = concatenate(grasps, 0)};

  const Tensor centers = slice(candidates.grasps, 1, 0, 2);
  candidates = candidates[flatnonzero(min(minimum(centers, input.size - centers), 1) >= 0)];
  if (options_.consensus)
    candidates.scores =
        rescore_by_votes(candidates.grasps, candidates.scores, outputs.head_outputs.stride(0));
  return candidates[rotated_nms(candidates.grasps, candidates.scores,
                                {options_.nms_iou, options_.max_grasps})];
}

}  // namespace falconet
