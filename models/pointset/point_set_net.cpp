#include "falconet/models/pointset/point_set_net.h"

#include <ranges>

#include "falconet/layers/detection/anchors.h"
#include "falconet/layers/detection/contour.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"
#include "falconet/models/parallel_map.h"

namespace falconet {
namespace {

constexpr double kInitialStd = 0.01;

}  // namespace

void PointSetNetOptions::bind(Settings& settings) {
  retina.bind(settings);
  settings.bind("anchors.sides", anchor_sizes, {0.5, 64},
                "Anchor sizes, in strides of their level");
  settings.bind("anchors.ratios", aspect_ratios, {0.05, 20},
                "Anchor aspect ratios, as height / width");
  settings.bind("anchors.positive_iou", matcher.positive_iou, {0, 1},
                "Minimum IoU of a positive anchor");
  settings.bind("anchors.negative_iou", matcher.negative_iou, {0, 1},
                "Anchors below this IoU are negative");
  settings.bind("shape.masks", masks,
                "Predict masks as well as boxes; by default, if the dataset has masks");
  settings.bind("shape.points", points, {4, 400}, "Number of points on an anchor's border");
  require_setting(points % 4 == 0, "setting shape.points: {} is not a multiple of 4", points);
  settings.bind("shape.matching", matching, {"nearest_point", "nearest_line", "corner_projection"},
                "Matching of an anchor's points with the ground-truth contour");
  settings.bind("shape.gain", contour_loss_weight, {0, 100}, "Weight of the contour loss");
  contour.bind(settings);
  require_setting(contour.convolutions == 0 || matching == ContourMatching::corner_projection,
                  "setting shape.matching: the contour refinement stage requires "
                  "corner_projection; set contour.convolutions=0");
  selection.bind(settings);
}

PointSetNet::OffsetHead::OffsetHead(Index channels, int depth, Index anchors_per_cell,
                                    Index point_count, Random& random)
    : anchors_per_cell_(anchors_per_cell),
      point_count_(point_count),
      tower_(channels, depth, random),
      output_({.inputs = channels,
               .outputs = anchors_per_cell * point_count * 2,
               .deviation = kInitialStd / 10},
              random) {
  add_module("tower", tower_);
  add_module("output", output_);
}

/// Only a few anchors' offsets are used, so the output convolution, which is the widest, runs on
/// their cells only.
Tensor PointSetNet::OffsetHead::operator()(const Pyramid& features, const PriorLocations& anchors,
                                           const Tensor& batch_indices) const {
  const Tensor cells =
      concatenate({stack({anchors.levels, batch_indices}, 1), flip(anchors.cells, 1)}, 1);
  const Tensor offsets =
      output_.forward_at_centers(gather_patches(tower_(features).maps, cells, 3));
  return select_per_row(reshape(offsets, {-1, anchors_per_cell_, point_count_, 2}),
                        anchors.indices_in_cell);
}

PointSetNet::PointSetNet(const PointSetNetOptions& options, const std::vector<Category>& classes,
                         Random& random)
    : options_(options),
      class_count_(std::ssize(classes)),
      backbone_(options.retina, random),
      class_tower_(backbone_.channels(), options.retina.tower_depth, random),
      class_output_({.inputs = backbone_.channels(),
                     .outputs = anchors_per_cell() * class_count_,
                     .deviation = kInitialStd},
                    random),
      box_head_(backbone_.channels(), options.retina.tower_depth, anchors_per_cell(), 2, random) {
  class_output_.bias.copy_from(Tensor::full({}, kRareLogit));
  add_module("backbone", backbone_);
  add_module("class_tower", class_tower_);
  add_module("class_output", class_output_);
  add_module("box", box_head_);
  if (!options.masks) return;
  if (options.contour.convolutions > 0) {
    add_module("contour", contour_head_.emplace(options.contour, backbone_.channels(),
                                                options.points, random));
    return;
  }
  add_module("shape", point_offset_head_.emplace(backbone_.channels(), options.retina.tower_depth,
                                                 anchors_per_cell(), options.points, random));
}

Index PointSetNet::anchors_per_cell() const {
  return std::ssize(options_.anchor_sizes) * std::ssize(options_.aspect_ratios);
}

Tensor PointSetNet::get_anchor_boxes(const PriorLocations& priors) const {
  const Tensor cell_anchors =
      make_cell_anchors(options_.anchor_sizes, options_.aspect_ratios, AnchorPlacement::centre);
  return concatenate({priors.centers, priors.centers}, 1) +
         index_select(cell_anchors, 0, priors.indices_in_cell) * priors.strides;
}

Tensor PointSetNet::classify(const Pyramid& features, const SlotGrid& grid) const {
  std::vector<Tensor> levels = class_tower_(features).maps;
  for (Tensor& level : levels) level = class_output_(level);
  return grid.flatten(levels);
}

PointSetNet::Targets PointSetNet::make_targets(const std::vector<Box>& anchors,
                                               const Batch& batch) const {
  const auto matches = parallel_map(batch.samples, [&](Index image) {
    return match(anchors, batch.samples[image].objects, options_.matcher);
  });
  const auto gt_contours = parallel_map(batch.samples, [&](Index image) {
    std::vector<Polygon> contours;
    for (const Object& object : batch.samples[image].objects)
      contours.push_back(point_offset_head_ && object.mask ? trace_contour(*object.mask)
                                                           : Polygon());
    return contours;
  });

  Targets targets{ClassTargets(class_count_)};
  for (const auto& [image, sample] : std::views::enumerate(batch.samples)) {
    for (const auto& [i, anchor] : std::views::enumerate(anchors)) {
      const Match& matched = matches[image][i];
      targets.classes.add(matched, sample.objects);
      if (matched.kind != Match::Kind::positive) continue;
      targets.batch_indices.push_back(image);
      targets.anchor_indices.push_back(i);
      const Point unit{anchor.width(), anchor.height()};
      const Box& gt_box = sample.objects[matched.object].box;
      targets.corners.add({anchor.x1, anchor.y1}, Point{gt_box.x1, gt_box.y1}, unit);
      targets.corners.add({anchor.x2, anchor.y2}, Point{gt_box.x2, gt_box.y2}, unit);
      if (!point_offset_head_) continue;
      const Polygon points = make_border_points(anchor, options_.points);
      const auto gt_points =
          match_contour(points, gt_contours[image][matched.object], options_.matching);
      for (const auto& [point, gt_point] : std::views::zip(points, gt_points))
        targets.contours.add(point, gt_point, unit);
    }
  }
  return targets;
}

Losses PointSetNet::loss(const Batch& batch, Sampling& sampling) const {
  const Pyramid features = backbone_(batch.pixels);
  const SlotGrid grid(features, anchors_per_cell());
  const Targets& targets = sampling.once([&](const Random&) {
    return make_targets(to_boxes(get_anchor_boxes(grid.locate_all())), batch);
  });
  const Tensor batch_indices = Tensor::from_indices(targets.batch_indices);
  const Tensor anchor_indices = Tensor::from_indices(targets.anchor_indices);
  const PriorLocations positives = grid.locate(anchor_indices);
  const double normalizer = std::max<double>(anchor_indices.count(), 1);

  Losses losses{.positives = anchor_indices.count(),
                .targets = {{"positive_batch_indices", batch_indices},
                            {"positive_anchor_indices", anchor_indices}}};
  const Tensor logits = reshape(classify(features, grid), {-1, class_count_});
  losses.terms.push_back({"class", targets.classes.compute_loss(logits, "class", losses.targets)});
  const Tensor corner_offsets = box_head_(features, positives, batch_indices);
  losses.terms.push_back(
      {"box", targets.corners.compute_loss(corner_offsets, "box", losses.targets) / normalizer});
  if (point_offset_head_) {
    const Tensor offsets = (*point_offset_head_)(features, positives, batch_indices);
    losses.terms.push_back(
        {"shape", options_.contour_loss_weight *
                      targets.contours.compute_loss(offsets, "shape", losses.targets) /
                      normalizer});
  }
  if (contour_head_) {
    const ContourTargets& contours = sampling.once(
        [&](const Random& random) { return contour_head_->sample_targets(batch, random); });
    losses.terms.push_back({"shape", options_.contour_loss_weight *
                                         contour_head_->loss(features, contours, losses.targets)});
  }
  return losses;
}

Instances PointSetNet::detect_image(const ImageInput& input) const {
  const Pyramid features = backbone_(input.pixels);
  const SlotGrid grid(features, anchors_per_cell());
  const Candidates candidates =
      best_candidates(sigmoid(classify(features, grid)), options_.selection);
  const PriorLocations priors = grid.locate(candidates.prior_indices);
  const Tensor corners = Tensor::of({2, 2}, {0, 0, 1, 1}, dtype()) +
                         box_head_(features, priors, zeros_like(priors.levels));
  const Tensor boxes =
      clip_boxes(reshape(to_box_points(get_anchor_boxes(priors), corners), {-1, 4}), input.size);

  Tensor keep_indices = distinct_candidates(candidates, boxes, options_.selection);
  if (input.min_score > 0) {
    const Tensor scores = index_select(candidates.scores, 0, keep_indices);
    keep_indices = index_select(keep_indices, 0, flatnonzero(scores >= input.min_score));
  }
  Instances detections = Instances{candidates.scores, candidates.labels, boxes}[keep_indices];
  if (contour_head_)
    detections.polygons = contour_head_->predict_polygons(features, detections.boxes);
  if (point_offset_head_) {
    const PriorLocations kept =
        grid.locate(index_select(candidates.prior_indices, 0, keep_indices));
    const Tensor points =
        to_tensor(make_border_points({0, 0, 1, 1}, options_.points)) +
        (*point_offset_head_)(features, kept, zeros_like(kept.levels)).to(DType::float64);
    detections.polygons =
        to_box_points(get_anchor_boxes(kept), assemble_polygons(points, options_.matching));
  }
  return detections;
}

}  // namespace falconet
