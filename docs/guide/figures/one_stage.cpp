// For the pages on YOLO, point-set anchors and grasping.
#include <ranges>

#include "figures.h"

namespace falconet::figures {
namespace {

void draw_yolo_priors(const Path& file) {
  constexpr int kSize = 128;
  const SyntheticSample shapes(Task::boxes, kSize, kShapesSeed);
  const SlotGrid grid({{kSize / 8, 8}, {kSize / 16, 16}, {kSize / 32, 32}}, 1);
  // Stand-in predictions: a box around each cell, with a size that grows with the stride.
  std::vector<Box> pred_boxes;
  for (Index i = 0; i < grid.size(); ++i) {
    const auto [x, y] = grid[i].centre();
    const double half_size = 4 + grid[i].stride;
    pred_boxes.push_back({x - half_size, y - half_size, x + half_size, y + half_size});
  }
  const YoloTargets targets =
      assign_yolo_targets(grid, shapes.objects(), pred_boxes, {.scale_limits = {30, 45}});

  std::vector<Panel> panels;
  for (const auto& [cells, stride] : grid.levels()) {
    Panel& panel = panels.emplace_back(shapes.draw_ground_truth(fmt::format("Stride {}", stride)));
    panel.draw_grid(panel.view(), static_cast<int>(cells.x));
  }
  const auto fill_cell = [&](const GridSlot& prior, const char* color) {
    const auto [x, y] = prior.centre();
    const double half_size = prior.stride / 2;
    panels[prior.level].draw_box({x - half_size, y - half_size, x + half_size, y + half_size},
                                 {color, 0, 0.7});
  };
  for (Index i = 0; i < grid.size(); ++i) {
    if (targets.weights[i] == 0) fill_cell(grid[i], kAmber);
  }
  for (const auto& [prior, object] : targets.positives) {
    fill_cell(grid[prior], kGreen);
    const Box& box = shapes.objects()[object].box;
    const auto [x, y] = grid[prior].centre();
    panels[grid[prior].level].draw_line({{box.x1, y}, {box.x2, y}}, {kBlue});
    panels[grid[prior].level].draw_line({{x, box.y1}, {x, box.y2}}, {kBlue});
  }
  write_figure(file, panels,
               {{kGreen, "positive"}, {kBlue, "regression targets"}, {kAmber, "ignored"}});
}

void draw_yolo_losses(const Path& file) {
  Polygon iou_curve, giou_curve, bce_curve, focal_curve;
  for (int i = 0; i <= 60; ++i) {
    const double shift = i / 20.0;
    iou_curve.push_back({shift, 1 - iou(Box{shift, 0, shift + 1, 1}, Box{0, 0, 1, 1})});
    giou_curve.push_back({shift, giou_loss(Tensor::of({1, 4}, {shift, 0, shift + 1, 1}),
                                           Tensor::of({1, 4}, {0, 0, 1, 1}))
                                     .item()});
    const Tensor logit = Tensor::full({}, i / 8.0 - 4.6);
    const double p = sigmoid(logit).item();
    bce_curve.push_back({p, binary_cross_entropy(logit, Tensor::zeros({})).item()});
    focal_curve.push_back({p, focal_confidence_loss(logit, Tensor::zeros({})).item()});
  }
  Panel box_chart("A box shifted from its target", {"shift, in widths", {0, 1, 2, 3}},
                  {"loss", {0, 0.5, 1, 1.5}});
  box_chart.draw_line(iou_curve, {kGray, 4});
  box_chart.draw_line(giou_curve, {kBlue, 2});
  Panel objectness_chart("A background prior", {"objectness p", {0, 0.5, 1}},
                         {"loss", {0, 1, 2, 3}});
  objectness_chart.draw_line(bce_curve, {kAmber, 2});
  objectness_chart.draw_line(focal_curve, {kGreen, 2});
  write_figure(
      file, {box_chart, objectness_chart},
      {{kGray, "1 - IoU"}, {kBlue, "1 - GIoU"}, {kAmber, "cross-entropy"}, {kGreen, "focal"}});
}

void draw_matchings(const Path& file) {
  const SyntheticSample shapes(Task::masks, 128, kPairSeed);
  const Object& object = shapes.objects()[0];
  const Polygon contour = trace_contour(object.mask.value());
  const Point center = object.box.centre();
  const double object_size = std::max(object.box.width(), object.box.height());
  const auto make_square = [&](double dx, double dy, double scale) {
    const Point square_center{center.x + dx * object_size, center.y + dy * object_size};
    const double half_size = scale * object_size / 2;
    return Box{square_center.x - half_size, square_center.y - half_size,
               square_center.x + half_size, square_center.y + half_size};
  };
  const Box anchor_box = make_square(0.04, -0.02, 1.15);
  const Polygon anchor = make_border_points(anchor_box, 36);
  const Tensor origin = to_tensor(Polygon{{anchor_box.x1, anchor_box.y1}});

  std::vector<Panel> panels;
  for (const auto& [name, matching] : {std::pair{"nearest_point", ContourMatching::nearest_point},
                                       {"nearest_line", ContourMatching::nearest_line},
                                       {"corner_projection", ContourMatching::corner_projection}}) {
    Panel& panel = panels.emplace_back(name, make_square(0.04, -0.02, 1.3));
    panel.draw_polygon(contour, {kGray, 0, 0.3});
    const auto targets = match_contour(anchor, contour, matching);
    Polygon regressed;
    for (size_t i = 0; i < anchor.size(); ++i) {
      regressed.push_back(targets[i].value_or(anchor[i]));
      panel.draw_line({anchor[i], regressed[i]}, {kBlue, 0.8});
      panel.draw_dot(anchor[i], targets[i] ? kBlue : kRed, 3);
    }
    // assemble_polygons() works in fractions of the anchor box.
    const Tensor fractions = unsqueeze((to_tensor(regressed) - origin) / anchor_box.width(), 0);
    const Polygon polygon =
        to_polygons(origin + anchor_box.width() * assemble_polygons(fractions, matching)).front();
    panel.draw_polygon(polygon, {kGreen, 2});
    for (const Point& vertex : polygon) panel.draw_dot(vertex, kGreen);
  }
  write_figure(file, panels,
               {{kGray, "mask"},
                {kBlue, "anchor points and offsets"},
                {kRed, "points with no target"},
                {kGreen, "assembled polygon"}});
}

void draw_pose_anchors(const Path& file) {
  const Dataset dataset = generate_figures(200, 128, 1);
  const Skeleton& skeleton = dataset.categories[0].skeleton;
  std::vector<Pose> poses;
  for (const ImageRecord& image : dataset.images) {
    for (const Annotation& object : image.annotations) poses.push_back(object.pose);
  }
  const std::vector<Polygon> mean_poses = cluster_poses(poses, 4, std::ssize(skeleton.names));
  const auto draw_pose = [&](Panel& panel, const Pose& pose, const char* color) {
    for (const auto& [a, b] : skeleton.edges)
      panel.draw_line({pose[a].at, pose[b].at}, {color, 1.5});
    for (const Keypoint& keypoint : pose) panel.draw_dot(keypoint.at, color);
  };

  Panel poses_panel("Four mean poses, by k-means", Box{-0.6, -0.6, 1.8, 1.8});
  for (size_t k = 0; k < mean_poses.size(); ++k) {
    Pose pose;
    for (const auto& [x, y] : mean_poses[k])
      pose.push_back({{x + (k % 2 == 0 ? 0 : 1.2), y + (k < 2 ? 0 : 1.2)}});
    draw_pose(poses_panel, pose, kBlue);
  }

  const SyntheticSample people(Task::keypoints, 128, 4);
  const PoseAnchorOptions options;
  const Index per_cell =
      std::ssize(mean_poses) * std::ssize(options.sizes) * std::ssize(options.rotations);
  std::vector<Tensor> pose_tensors;
  pose_tensors.reserve(mean_poses.size());
  for (const Polygon& pose : mean_poses) pose_tensors.push_back(to_tensor(pose));
  const PoseAnchors anchors =
      make_pose_anchors(SlotGrid({{8, 16}}, per_cell), stack(pose_tensors, 0), options);
  const auto matches =
      match_poses(anchors, people.objects(), skeleton.oks_sigmas, {.positive_oks = 1, .top_k = 1});
  Panel anchors_panel("The top anchor of each person", people.image);
  anchors_panel.draw_grid(anchors_panel.view(), 8);
  for (const auto& [anchor, anchor_match] : std::views::zip(to_poses(anchors.keypoints), matches)) {
    if (anchor_match.kind != Match::Kind::positive) continue;
    draw_pose(anchors_panel, anchor, kBlue);
    const Pose& ground_truth = people.objects()[anchor_match.object].pose;
    for (const auto& [source, target] : std::views::zip(anchor, ground_truth)) {
      if (target.is_labeled()) anchors_panel.draw_line({source.at, target.at}, {kRed, 2});
    }
  }
  write_figure(file, {poses_panel, anchors_panel},
               {{kBlue, "anchor"}, {kRed, "offset to the ground truth"}});
}

void draw_grasp_grid(const Path& file) {
  const SyntheticSample scene(Task::grasps, 128, 3);
  const std::vector<Grasp>& ground_truth = scene.batch.samples[0].grasps;
  const GraspGrid grid{.cells = 8, .priors_per_cell = 6, .stride = 16};
  const auto draw_grasp = [](Panel& panel, const Grasp& grasp, const char* color) {
    const auto [a, b, c, d] = get_corners(grasp);
    panel.draw_polygon({a, b, c, d}, {color, 0.6});
    panel.draw_line({b, c}, {color, 3});
    panel.draw_line({d, a}, {color, 3});
  };

  Panel ground_truth_panel("Every third ground-truth grasp", scene.image);
  for (size_t i = 0; i < ground_truth.size(); i += 3)
    draw_grasp(ground_truth_panel, ground_truth[i], kBlack);

  const GraspTargets targets =
      assign_grasp_targets(grid, ground_truth, std::vector<double>(5 * grid.prior_count()),
                           {.head = GraspHead::anchors});
  Panel priors_panel("Six oriented anchors per cell", scene.image);
  const auto draw_prior = [&](Index prior, const Pen& pen) {
    Grasp segment = grid.anchor(prior);
    segment.w = 0.8 * grid.stride;
    segment.h = 0;
    priors_panel.draw_line({get_corners(segment)[0], get_corners(segment)[1]}, pen);
  };
  for (Index prior = 0; prior < grid.prior_count(); ++prior) draw_prior(prior, {kGray, 0.4});
  Panel targets_panel("Targets of the positive priors", scene.image);
  for (const auto& [prior, deltas] : targets.rectangles) {
    draw_prior(prior, {kGreen, 3});
    const Grasp grasp = grid.decode(prior, deltas);
    draw_grasp(targets_panel, grasp, kGreen);
    targets_panel.draw_line({grid.anchor(prior).centre(), grasp.centre()}, {kBlue, 1.5});
    targets_panel.draw_dot(grid.anchor(prior).centre(), kBlue);
  }
  for (Panel* panel : {&priors_panel, &targets_panel}) panel->draw_grid(panel->view(), 8);
  write_figure(file, {ground_truth_panel, priors_panel, targets_panel},
               {{kGreen, "positive"}, {kBlue, "offset from the cell's center"}});
}

}  // namespace

void draw_one_stage_figures(const Path& output_directory) {
  draw_yolo_priors(output_directory / "yolo-priors.svg");
  draw_yolo_losses(output_directory / "yolo-losses.svg");
  draw_matchings(output_directory / "matchings.svg");
  draw_pose_anchors(output_directory / "pose-anchors.svg");
  draw_grasp_grid(output_directory / "grasp-grid.svg");
}

}  // namespace falconet::figures
