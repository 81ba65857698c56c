#include "falconet/layers/detection/rpn.h"

#include <ranges>

#include "falconet/core/runtime/parallel.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"
#include "falconet/layers/ops/image/resampling.h"

namespace falconet {
namespace {

constexpr BoxCoder kRpnBoxCoder{};
constexpr double kSmoothL1Beta = 1.0 / 9;
constexpr double kInitialStd = 0.01;
constexpr double kMinProposalSize = 1e-3;  // In input pixels.

Index count_sizes_per_level(const RpnOptions& options, Index level_count) {
  require_setting(std::ssize(options.anchor_sizes) % level_count == 0,
                  "setting rpn.anchor_sides: {} sizes cannot be divided evenly among {} levels",
                  options.anchor_sizes.size(), level_count);
  return std::ssize(options.anchor_sizes) / level_count;
}

}  // namespace

void RpnOptions::bind(Settings& settings) {
  settings.bind("rpn.channels", channels, {1, 4096}, "Channels of the RPN's hidden layer");
  settings.bind("rpn.anchor_sides", anchor_sizes, {2, 4096},
                "Anchor sizes in pixels, divided evenly among the pyramid levels");
  settings.bind("rpn.anchor_ratios", aspect_ratios, {0.05, 20},
                "Anchor aspect ratios, as height / width");
  settings.bind("rpn.anchor_placement", anchor_placement, {"centre", "corner"},
                "Position of an anchor within its cell");
  settings.bind("rpn.positive_iou", matcher.positive_iou, {0, 1},
                "Minimum IoU of a positive anchor");
  settings.bind("rpn.negative_iou", matcher.negative_iou, {0, 1},
                "Anchors below this IoU are negative");
  settings.bind("rpn.samples", sampler.count, {1, 1e5},
                "Anchors sampled per image for the RPN loss");
  settings.bind("rpn.positive_fraction", sampler.positive_fraction, {0.01, 1},
                "Maximum fraction of positives among the sampled anchors");
  settings.bind("rpn.train_before_nms", training.pre_nms_top_k, {1, 1e6},
                "Proposals per level before NMS, in training");
  settings.bind("rpn.train_after_nms", training.post_nms_top_k, {1, 1e5},
                "Proposals per image after NMS, in training");
  settings.bind("rpn.test_before_nms", inference.pre_nms_top_k, {1, 1e6},
                "Proposals per level before NMS, at inference");
  settings.bind("rpn.test_after_nms", inference.post_nms_top_k, {1, 1e5},
                "Proposals per image after NMS, at inference");
  settings.bind("rpn.nms_iou", nms_iou, {0, 1}, "NMS IoU threshold for proposals");
  settings.bind("rpn.min_side", min_size, {0, 4096},
                "Minimum proposal size, in pixels of the original image");
}

Rpn::Rpn(const RpnOptions& options, Index in_channels, Index level_count, Random& random)
    : options_(options),
      sizes_per_level_(count_sizes_per_level(options, level_count)),
      anchors_per_cell_(sizes_per_level_ * std::ssize(options.aspect_ratios)),
      conv_({.inputs = in_channels,
             .outputs = options.channels,
             .activation = Activation::relu,
             .deviation = kInitialStd},
            random),
      objectness_({.inputs = options.channels,
                   .outputs = anchors_per_cell_,
                   .kernel = 1,
                   .deviation = kInitialStd},
                  random),
      deltas_({.inputs = options.channels,
               .outputs = 4 * anchors_per_cell_,
               .kernel = 1,
               .deviation = kInitialStd},
              random) {
  add_module("head.conv.0.0", conv_);
  add_module("head.cls_logits", objectness_);
  add_module("head.bbox_pred", deltas_);
}

Rpn::Anchors Rpn::anchors(const std::vector<Tensor>& feature_maps, const Batch& batch) const {
  Anchors anchors;
  for (const auto& [level, feature_map] : std::views::enumerate(feature_maps)) {
    anchors.push_back(make_anchors(
        {feature_map.size(1), feature_map.size(2)}, {batch.pixels.size(1), batch.pixels.size(2)},
        get_anchor_sizes(level), options_.aspect_ratios, options_.anchor_placement));
  }
  return anchors;
}

std::vector<Proposals> Rpn::propose(const std::vector<Tensor>& feature_maps,
                                    std::span<const ImageInput> images) const {
  const NoGrad no_grad;
  std::vector<LevelOutputs> levels;
  for (const Tensor& feature_map : feature_maps) {
    const Tensor hidden = conv_(feature_map);
    levels.push_back({objectness_(hidden), deltas_(hidden)});
  }
  // A single image stays on this thread, where an export's tracer is.
  if (images.size() == 1) return {select_proposals(levels, 0, images[0])};
  std::vector<Proposals> proposals(images.size());
  parallel_for(std::ssize(images),
               [&](Index i) { proposals[i] = select_proposals(levels, i, images[i]); });
  return proposals;
}

Proposals Rpn::select_proposals(std::span<const LevelOutputs> levels, Index batch_index,
                                const ImageInput& image) const {
  const ProposalLimits limits = training() ? options_.training : options_.inference;
  const Tensor input_size = get_spatial_size(image.pixels);
  // Take the top k before decoding, since nearly all anchors are background.
  std::vector<Tensor> anchors, logits, deltas, level_ids;
  for (const auto& [level, outputs] : std::views::enumerate(levels)) {
    const auto [top_logits, indices] =
        topk(reshape(select(outputs.logits, 0, batch_index), {-1}), limits.pre_nms_top_k);
    const Tensor cell_anchors = make_cell_anchors(get_anchor_sizes(level), options_.aspect_ratios,
                                                  options_.anchor_placement);
    anchors.push_back(select_anchors(indices, get_spatial_size(outputs.logits), input_size,
                                     cell_anchors, options_.anchor_placement));
    logits.push_back(top_logits);
    deltas.push_back(
        index_select(reshape(select(outputs.deltas, 0, batch_index), {-1, 4}), 0, indices));
    level_ids.push_back(full_like(indices, level));
  }
  const Tensor boxes =
      clip_boxes(kRpnBoxCoder.decode(concatenate(anchors, 0), concatenate(deltas, 0)), image.size);
  Instances proposals{
      .scores = concatenate(logits, 0), .labels = concatenate(level_ids, 0), .boxes = boxes};
  proposals = proposals[find_large_boxes(
      boxes, maximum(options_.min_size * image.scale, kMinProposalSize))];
  proposals = proposals[batched_nms(proposals.boxes, proposals.scores, proposals.labels,
                                    {options_.nms_iou, limits.post_nms_top_k})];
  return {proposals.boxes, proposals.scores};
}

SampledAnchors Rpn::sample_anchors(const std::vector<Tensor>& feature_maps, const Anchors& anchors,
                                   const Batch& batch, const Random& random) const {
  std::vector<Box> all_anchors;
  for (const std::vector<Box>& level : anchors) all_anchors.append_range(level);
  const Index batch_size = std::ssize(batch.samples);
  std::vector<std::vector<Match>> matches(batch_size);
  std::vector<SampledIndices> indices(batch_size);
  parallel_for(batch_size, [&](Index image) {
    Random generator = random.fork(image);
    matches[image] = match(all_anchors, batch.samples[image].objects, options_.matcher);
    indices[image] = sample(matches[image], options_.sampler, generator);
  });

  SampledAnchors sampled;
  const auto add_anchor = [&](Index image, Index index) {
    Index level = 0;
    while (index >= std::ssize(anchors[level])) index -= std::ssize(anchors[level++]);
    const Index cell = index / anchors_per_cell_;
    const Index width = feature_maps[level].size(2);
    sampled.cells.push_back({level, image, cell / width, cell % width});
    sampled.indices_in_cell.push_back(index % anchors_per_cell_);
  };
  for (Index image = 0; image < batch_size; ++image) {
    for (const Index i : indices[image].positives) {
      add_anchor(image, i);
      const Object& ground_truth = batch.samples[image].objects[matches[image][i].object];
      sampled.gt_deltas.append_range(kRpnBoxCoder.encode(all_anchors[i], ground_truth.box));
    }
  }
  for (Index image = 0; image < batch_size; ++image) {
    for (const Index i : indices[image].negatives) add_anchor(image, i);
  }
  return sampled;
}

/// The loss uses a few hundred of tens of thousands of anchors, and the gradient at the others is
/// exactly zero. So the head runs again on only the sampled cells' 3 x 3 patches, and only this
/// sparse pass is differentiated.
RpnLosses Rpn::loss(const std::vector<Tensor>& feature_maps, const SampledAnchors& sampled) const {
  const Index count = std::ssize(sampled.cells);
  const Index positive_count = sampled.positive_count();
  const Tensor hidden =
      conv_.forward_at_centers(gather_patches(feature_maps, sampled.cells, 3));  // [count, C]

  const Tensor logits =
      select_per_row(objectness_.forward_at_centers(hidden), sampled.indices_in_cell);
  const Tensor gt_objectness = (arange(count) < positive_count).to(logits.dtype());

  const Tensor cell_deltas =
      reshape(deltas_.forward_at_centers(hidden), {count, anchors_per_cell_, 4});
  const Tensor pred_deltas =
      slice(select_per_row(cell_deltas, sampled.indices_in_cell), 0, 0, positive_count);
  const Tensor gt_deltas = Tensor::of({positive_count, 4}, sampled.gt_deltas, pred_deltas.dtype());
  return {.objectness = mean(binary_cross_entropy(logits, gt_objectness)),
          .box = sum(smooth_l1_loss(pred_deltas, gt_deltas, kSmoothL1Beta)) /
                 std::max<double>(count, 1)};
}

}  // namespace falconet
