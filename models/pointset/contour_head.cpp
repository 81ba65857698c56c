#include "falconet/models/pointset/contour_head.h"

#include <ranges>

#include "falconet/layers/detection/contour.h"
#include "falconet/layers/detection/point_set.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"
#include "falconet/models/parallel_map.h"

namespace falconet {
namespace {

constexpr ContourMatching kMatching = ContourMatching::corner_projection;
// Both are fractions of the box size, on each side.
constexpr double kAnchorMargin = 0.06;
constexpr double kAnchorJitter = 0.08;

/// Moves each side of `boxes` [R, 4] outward by `fractions` of the box size: a scalar, or [R, 4].
Tensor expand_boxes(const Tensor& boxes, const Tensor& fractions) {
  const Tensor sizes = get_box_sizes(boxes);
  return boxes + fractions * concatenate({-sizes, sizes}, 1);
}

Tensor expand_boxes(const Tensor& boxes, double fraction) {
  return expand_boxes(boxes, scalar_like(boxes, fraction));
}

}  // namespace

void ContourOptions::bind(Settings& settings) {
  settings.bind("contour.convolutions", convolutions, {0, 32},
                "Convolutions in the contour refinement stage; 0 disables the stage");
  settings.bind("contour.width", width, {1, 4096}, "Channels of the contour refinement stage");
  settings.bind("contour.regions", rois_per_image, {1, 1e4}, "RoIs per image in the contour loss");
}

ContourHead::ContourHead(const ContourOptions& options, Index channels, int point_count,
                         Random& random)
    : point_count_(point_count),
      rois_per_image_(options.rois_per_image),
      output_({.inputs = options.width, .outputs = 8, .bias = false, .deviation = 0.01}, random) {
  for (int i = 0; i < options.convolutions; ++i) {
    const Conv2d::Options conv{.inputs = i == 0 ? channels : options.width,
                               .outputs = options.width,
                               .activation = Activation::relu};
    layers_.emplace_back(ConvNorm::Options{conv}, random);
  }
  add_module("layers", layers_);
  add_module("output", output_);
}

std::vector<Index> ContourHead::get_coordinate_indices() const {
  const Index n = grid_size();
  const Index x_offset = 2 * n, corner_offset = 4 * n, node_offset = corner_offset + 8;
  std::vector<Index> indices;
  for (Index side = 0; side < 4; ++side) {
    indices.insert(indices.end(), {corner_offset + side, corner_offset + 4 + side});
    for (Index i = 1; i < n - 1; ++i) {
      const Index line = side < 2 ? i : n - 1 - i;  // The points are in clockwise order.
      const Index regressed = 2 * line + side / 2;
      indices.push_back(side % 2 == 0 ? node_offset + line : x_offset + regressed);
      indices.push_back(side % 2 == 0 ? regressed : node_offset + line);
    }
  }
  return indices;
}

Tensor ContourHead::forward(Tensor pooled) const {
  for (const ConvNorm& layer : layers_) pooled = layer(pooled);
  const Tensor logits =
      output_(pooled);  // [R, n, n, 8]: top, bottom, right, left, and four corners.
  const Index n = grid_size();
  const Tensor nodes =
      (unsqueeze(arange(n), 1) / Tensor::full({}, n - 1, DType::float64)).to(dtype());

  // probabilities: [R, lines, n, K] -> [R, lines x K]
  const auto soft_argmax = [&](const Tensor& probabilities) {
    return reshape(sum(probabilities * nodes, 2),
                   {-1, probabilities.size(1) * probabilities.size(3)});
  };
  const Tensor corners =
      reshape(softmax(reshape(slice(logits, 3, 4, 8), {-1, n * n, 4}), 1), {-1, n, n, 4});
  std::vector coordinates{soft_argmax(softmax(transpose(slice(logits, 3, 0, 2), 1, 2), 2)),
                          soft_argmax(softmax(slice(logits, 3, 2, 4), 2)),
                          soft_argmax(sum(corners, 1, KeepAxis::yes)),
                          soft_argmax(transpose(sum(corners, 2, KeepAxis::yes), 1, 2))};
  coordinates.push_back(zeros_like(slice(coordinates[0], 1, 0, n)) + transpose(nodes));
  return reshape(index_select(concatenate(coordinates, 1), 1, get_coordinate_indices()),
                 {-1, point_count_, 2});
}

ContourTargets ContourHead::sample_targets(const Batch& batch, Random random) const {
  ContourTargets targets;
  std::vector<const Mask*> gt_masks;
  std::vector<Box> gt_boxes;
  std::vector<double> margins;
  for (const auto& [image, sample] : std::views::enumerate(batch.samples)) {
    std::vector<const Object*> objects;
    for (const Object& object : sample.objects) {
      if (object.mask && !object.crowd) objects.push_back(&object);
    }
    random.shuffle(objects);
    for (int i = 0; i < rois_per_image_ && !objects.empty(); ++i) {
      const Object& object = *objects[i % objects.size()];
      targets.anchors.push_back({.image = image});
      gt_masks.push_back(&*object.mask);
      gt_boxes.push_back(object.box);
      for (int side = 0; side < 4; ++side)
        margins.push_back(kAnchorMargin + random.uniform(-kAnchorJitter, kAnchorJitter));
    }
  }
  const std::vector<Box> anchors = to_boxes(expand_boxes(
      to_tensor(gt_boxes), Tensor::of({std::ssize(gt_boxes), 4}, margins, DType::float64)));
  const auto gt_points = parallel_map(gt_masks, [&](Index i) {
    return match_contour(make_border_points(anchors[i], point_count_), trace_contour(*gt_masks[i]),
                         kMatching);
  });
  for (const auto& [i, anchor] : std::views::enumerate(anchors)) {
    targets.anchors[i].box = anchor;
    for (const auto& [point, gt_point] :
         std::views::zip(make_border_points(anchor, point_count_), gt_points[i]))
      targets.points.add(point, gt_point, {anchor.width(), anchor.height()});
  }
  return targets;
}

Tensor ContourHead::loss(const Pyramid& features, const ContourTargets& targets,
                         NamedTensors& named_targets) const {
  std::vector<Roi> rois = targets.anchors;
  const Tensor anchors =
      to_tensor(std::ranges::to<std::vector>(rois | std::views::transform(&Roi::box)));
  named_targets["contour_anchors"] = anchors;
  named_targets["contour_batch_indices"] =
      Tensor::from_indices(std::ranges::to<std::vector>(rois | std::views::transform(&Roi::image)));
  for (auto&& [roi, box] : std::views::zip(rois, to_boxes(expand_boxes(anchors, half_bin()))))
    roi.box = box;

  const Tensor offsets =
      forward(roi_align(features.maps[0], features.stride(0), rois, {grid_size()})) -
      to_tensor(make_border_points({0, 0, 1, 1}, point_count_), dtype());
  return targets.points.compute_loss(offsets, "shape", named_targets) /
         std::max<double>(rois.size(), 1);
}

Tensor ContourHead::predict_polygons(const Pyramid& features, const Tensor& boxes) const {
  const Tensor anchors = expand_boxes(boxes, kAnchorMargin);
  const Pyramid finest{{features.maps[0]}, features.first_level};
  const Tensor pooled = pyramid_roi_align(finest, expand_boxes(anchors, half_bin()), {grid_size()});
  return to_box_points(anchors, assemble_polygons(forward(pooled).to(anchors.dtype()), kMatching));
}

}  // namespace falconet
