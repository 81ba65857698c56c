#include "falconet/models/yolo/targets.h"

#include <cmath>
#include <map>

namespace falconet {
namespace {

constexpr int kUnassigned = -1;

/// The indices of the ground-truth objects that are assigned to level `level_index`.
std::vector<int> select_objects_for_level(Index level_index, std::span<const Object> ground_truth,
                                          const YoloTargetOptions& options) {
  const std::vector<double>& limits = options.scale_limits;
  const double min_size = level_index > 0 ? limits[level_index - 1] / options.scale_overlap : 0;
  const double max_size =
      level_index < std::ssize(limits) ? limits[level_index] * options.scale_overlap : INFINITY;
  std::vector<int> gt_indices;
  for (int gt_index = 0; gt_index < std::ssize(ground_truth); ++gt_index) {
    const double size = std::sqrt(ground_truth[gt_index].box.area());
    if (!ground_truth[gt_index].crowd && size > min_size && size <= max_size)
      gt_indices.push_back(gt_index);
  }
  return gt_indices;
}

/// The cell that contains `p`. A point on the right or bottom edge is in the last cell.
Size2d find_cell(Point p, const SlotGrid::Level& level) {
  const auto get_cell_index = [&](double position, Index cells) {
    return std::clamp<Index>(static_cast<Index>(position / level.stride), 0, cells - 1);
  };
  return {get_cell_index(p.y, level.cells.y), get_cell_index(p.x, level.cells.x)};
}

/// Assigns each object to the cell of its center. A cell's first object takes all its priors, and
/// each later object takes over one.
void assign_center_cells(const SlotGrid& grid, Index level_index,
                         std::span<const Object> ground_truth, std::span<const int> gt_indices,
                         std::vector<int>& assignments) {
  std::map<Index, Index> object_counts;
  for (const int gt_index : gt_indices) {
    const auto [row, column] =
        find_cell(ground_truth[gt_index].box.centre(), grid.levels()[level_index]);
    const Index first_prior = grid.get_index(level_index, row, column, 0);
    const Index previous_count = object_counts[first_prior]++;
    if (previous_count == 0)
      std::fill_n(assignments.begin() + first_prior, grid.per_cell(), gt_index);
    assignments[first_prior + previous_count % grid.per_cell()] = gt_index;
  }
}

/// The target of one prior: a ground-truth object, background, or ignored.
struct PriorAssignment {
  int object = kUnassigned;
  bool ignored = false;
};

PriorAssignment assign_prior(const GridSlot& prior, const Box& pred_box,
                             std::span<const Object> ground_truth, std::span<const int> gt_indices,
                             const YoloTargetOptions& options) {
  PriorAssignment assignment;
  const Point center = prior.centre();
  double min_distance = options.center_radius * prior.stride;
  for (const int gt_index : gt_indices) {
    const Box& box = ground_truth[gt_index].box;
    // An accurate prediction of an object that is assigned to another prior is not penalized.
    assignment.ignored = assignment.ignored || iou(pred_box, box) >= options.ignore_iou;
    if (!box.contains(center)) continue;
    const double distance = std::hypot(center.x - box.centre().x, center.y - box.centre().y);
    if (distance < min_distance) {
      min_distance = distance;
      assignment.object = gt_index;
    }
  }
  const auto is_in_crowd = [&](const Object& object) {
    return object.crowd && object.box.contains(center);
  };
  assignment.ignored = assignment.ignored || std::ranges::any_of(ground_truth, is_in_crowd);
  return assignment;
}

}  // namespace

YoloTargets assign_yolo_targets(const SlotGrid& grid, std::span<const Object> ground_truth,
                                std::span<const Box> pred_boxes, const YoloTargetOptions& options) {
  std::vector<int> assignments(grid.size(), kUnassigned);
  std::vector<std::vector<int>> gt_indices_by_level;
  for (Index level_index = 0; level_index < std::ssize(grid.levels()); ++level_index) {
    assign_center_cells(grid, level_index, ground_truth,
                        gt_indices_by_level.emplace_back(
                            select_objects_for_level(level_index, ground_truth, options)),
                        assignments);
  }

  YoloTargets targets;
  for (Index i = 0; i < grid.size(); ++i) {
    const GridSlot prior = grid[i];
    const PriorAssignment assignment =
        assignments[i] != kUnassigned ? PriorAssignment{assignments[i]}
                                      : assign_prior(prior, pred_boxes[i], ground_truth,
                                                     gt_indices_by_level[prior.level], options);
    if (assignment.object != kUnassigned) targets.positives.push_back({i, assignment.object});
    const double background_weight = assignment.ignored ? 0 : 1;
    targets.weights.push_back(assignment.object != kUnassigned
                                  ? ground_truth[assignment.object].weight
                                  : background_weight);
  }
  return targets;
}

double compute_box_loss_weight(const Box& box, ImageSize input) {
  return 2 - box.area() / (1.0 * input.width * input.height);
}

}  // namespace falconet
