// For the pages on Faster R-CNN and Mask R-CNN.
#include "figures.h"

namespace falconet::figures {
namespace {

constexpr int kSize = 128;
constexpr int kStride = 16;
constexpr int kGridSize = kSize / kStride;

RpnOptions get_rpn_options() { return {.channels = 32, .anchor_sizes = {24, 40, 64}}; }

void draw_anchors(const SyntheticSample& shapes, const Path& file) {
  const RpnOptions options = get_rpn_options();
  const std::vector<Box> anchors = make_anchors(kGridSize, kSize, options.anchor_sizes,
                                                options.aspect_ratios, options.anchor_placement);
  const std::vector<Match> matches = match(anchors, shapes.objects(), options.matcher);

  Panel cell("The nine anchors of one cell", shapes.image);
  cell.draw_grid(cell.view(), kGridSize);
  const Point cell_center{3.5 * kStride, 3.5 * kStride};
  cell.draw_dot(cell_center, kBlue);
  Panel labels = shapes.draw_ground_truth("Each anchor's label, nine per cell");
  labels.draw_grid(labels.view(), kGridSize);
  for (size_t i = 0; i < anchors.size(); ++i) {
    const Point center = anchors[i].centre();
    if (std::hypot(center.x - cell_center.x, center.y - cell_center.y) < 1)
      cell.draw_box(anchors[i], {kBlue, 1.2});
    const size_t ratio_index = i % 9 / 3;
    const size_t size_index = i % 3;
    const Match::Kind kind = matches[i].kind;
    const bool negative = kind == Match::Kind::negative;
    labels.draw_dot({center.x + 4.0 * size_index - 4, center.y + 4.0 * ratio_index - 4},
                    negative                       ? kRed
                    : kind == Match::Kind::ignored ? kAmber
                                                   : kGreen,
                    negative ? 1.2 : 3.5);
  }

  Panel sampled_panel = shapes.draw_ground_truth("A sample of 16 for the loss");
  Random random(0);
  const SampledIndices sampled = sample(matches, {.count = 16}, random);
  for (const Index i : sampled.negatives) sampled_panel.draw_box(anchors[i], {kRed, 0.8});
  for (const Index i : sampled.positives) sampled_panel.draw_box(anchors[i], {kGreen, 2});
  write_figure(
      file, {cell, labels, sampled_panel},
      {{kBlack, "ground truth"}, {kGreen, "positive"}, {kAmber, "ignored"}, {kRed, "negative"}});
}

/// Trains a backbone and an RPN alone, for a few seconds.
void draw_proposals(const SyntheticSample& shapes, const Path& file) {
  Random random(0);
  Backbone backbone({.trunk = {.name = "light", .width = 0.5}, .first_level = 4, .last_level = 4},
                    random);
  RpnOptions options = get_rpn_options();
  options.matcher.positive_iou = 0.5;  // More positives shorten the training.
  options.training = {.pre_nms_top_k = 30, .post_nms_top_k = 30};
  const Rpn rpn(options, backbone.channels(), 1, random);
  const auto draw_top_proposals = [&](const std::string& title, double nms_iou) {
    options.nms_iou = nms_iou;
    Rpn rpn_with_nms(options, backbone.channels(), 1, random);
    rpn_with_nms.load_state(rpn.state());
    backbone.set_training(false);
    const std::vector<Tensor> feature_maps = backbone(shapes.batch.pixels).maps;
    backbone.set_training(true);
    const Proposals proposals =
        rpn_with_nms.propose(feature_maps, std::array{get_image_input(shapes.batch, 0)}).front();
    Panel panel = shapes.draw_ground_truth(title);
    for (const Box& box : to_boxes(proposals.boxes)) panel.draw_box(box, {kBlue, 1});
    return panel;
  };
  const Panel untrained = draw_top_proposals("Top 30, before training", 1);

  std::vector<Parameter> parameters = backbone.parameters();
  parameters.append_range(rpn.parameters());
  Optimizer optimizer(parameters, {});
  const Dataset dataset = generate_shapes(400, kSize, kShapesSeed + 1);
  Loader loader(dataset, {.preprocessing = {.image_size = kSize}});
  constexpr int kStepCount = 1000;
  for (int step = 0; step < kStepCount; ++step) {
    const Batch batch = loader.batch(step);
    const std::vector<Tensor> feature_maps = backbone(batch.pixels).maps;
    const RpnLosses losses =
        rpn.loss(feature_maps, rpn.sample_anchors(feature_maps, rpn.anchors(feature_maps, batch),
                                                  batch, random.fork(step)));
    (losses.objectness + losses.box).backward();
    optimizer.step(0.004 * (kStepCount - step) / kStepCount);
  }
  write_figure(file,
               {untrained, draw_top_proposals("Top 30, after 1,000 steps", 1),
                draw_top_proposals("Top 30, after NMS at IoU 0.5", 0.5)},
               {{kBlack, "ground truth"}, {kBlue, "proposal"}});
}

/// Each cell of the feature map holds its own center, so roi_align() returns its sampling points.
void draw_sample_points(const SyntheticSample& shapes, const Path& file) {
  const SlotGrid cells({{kGridSize, kStride}}, 1);
  const Tensor feature_map = reshape(cells.locate_all().centers, {1, kGridSize, kGridSize, 2});
  const Box roi{21, 27, 93, 85};

  std::vector<Panel> panels;
  for (const auto& [name, method] : {std::pair{"half_pixel", RoiMethod::half_pixel},
                                     {"unaligned", RoiMethod::unaligned},
                                     {"corners", RoiMethod::corners}}) {
    Panel& panel = panels.emplace_back(name, shapes.image);
    panel.draw_grid(panel.view(), kGridSize);
    for (Index i = 0; i < cells.size(); ++i) panel.draw_dot(cells[i].centre(), kGray, 1.5);
    panel.draw_box(roi, {kBlue, 2});
    panel.draw_grid(roi, 4, {kBlue, 0.8});
    const Tensor pooled = roi_align(feature_map, kStride, {{0, roi}}, {4, method});
    for (const Point& point : to_polygons(reshape(pooled, {1, -1, 2})).front())
      panel.draw_dot(point, kRed, 3.5);
  }
  write_figure(
      file, panels,
      {{kGray, "feature map cells"}, {kBlue, "an RoI's 4 x 4 bins"}, {kRed, "sampling points"}});
}

void draw_mask_target(const Path& file) {
  const SyntheticSample shapes(Task::masks, kSize, kPairSeed);
  const Object& object = shapes.objects()[1];
  const Box roi{object.box.x1 + 9, object.box.y1 - 5, object.box.x2 + 5, object.box.y2 + 4};
  Panel panel("A positive RoI", shapes.image);
  panel.draw_polygon(trace_contour(object.mask.value()), {kBlack, 1.5});
  panel.draw_box(roi, {kBlue, 2});
  const std::vector<double> target =
      crop_mask(object.mask.value(), shapes.image.size, roi, {.size = 28, .sampling_ratio = 0});
  write_figure(file, {panel, Panel("Its 28 x 28 target, averaged", target)});
}

}  // namespace

void draw_rcnn_figures(const Path& output_directory) {
  const SyntheticSample shapes(Task::boxes, kSize, kShapesSeed);
  draw_anchors(shapes, output_directory / "anchors.svg");
  draw_proposals(shapes, output_directory / "proposals.svg");
  draw_sample_points(shapes, output_directory / "roi-align.svg");
  draw_mask_target(output_directory / "mask-target.svg");
}

}  // namespace falconet::figures
