#include "falconet/models/grasp/targets.h"

#include <cmath>
#include <set>
#include <tuple>

namespace falconet {
namespace {

/// The maximum angle between an anchor and its ground truth, in angle steps. It exceeds 0.5 because
/// either of two adjacent anchors could give a correct grasp.
constexpr double kAngleTolerance = 0.65;

struct MatchCandidate {
  double cost;
  size_t gt_index;
  Index prior;

  auto operator<=>(const MatchCandidate&) const = default;
};

/// The range of cells along one axis whose centers are within `radius` of `position`. Both are in
/// cells.
std::pair<Index, Index> find_nearby_cells(double position, double radius, Index cell_count) {
  // A position on the right or bottom edge belongs to the last cell.
  position = std::clamp(position, 0.0, static_cast<double>(cell_count) - 1e-9);
  return {std::max<Index>(static_cast<Index>(std::floor(position - 0.5 - radius)) + 1, 0),
          std::min(static_cast<Index>(std::floor(position - 0.5 + radius)) + 1, cell_count)};
}

/// The rectangle metric with soft thresholds: ramps from 0 to 1 around 30 degrees and IoU 0.25.
double compute_soft_success(const Grasp& a, const Grasp& b) {
  const double squared_distance = (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
  // This early exit skips nearly all IoU computations.
  if (!(4 * squared_distance < (a.w + a.h) * (b.w + b.h))) return 0;
  const double angle_score = std::min((35 - compute_angle_difference(a, b)) / 20, 1.0);
  return angle_score > 0 ? angle_score * std::clamp((iou(a, b) - 0.2) / 0.25, 0.0, 1.0) : 0;
}

}  // namespace

double compute_confidence_target(const Grasp& predicted, const Grasp& gt_grasp,
                                 ConfidenceTarget kind) {
  if (kind == ConfidenceTarget::one) return 1;
  if (kind == ConfidenceTarget::success) return compute_soft_success(predicted, gt_grasp);
  const double overlap = iou(predicted, gt_grasp);
  if (kind == ConfidenceTarget::iou) return overlap;
  return (2 * (1 - compute_angle_difference(predicted, gt_grasp) / 90) + overlap) / 3;
}

GraspTargets assign_grasp_targets(const GraspGrid& grid, std::vector<Grasp> ground_truth,
                                  std::span<const double> pred_deltas,
                                  const GraspTargetOptions& options) {
  std::ranges::sort(ground_truth, {},
                    [](const Grasp& g) { return std::tuple(g.angle, g.x, g.y, g.w, g.h); });
  const bool is_direct = options.head == GraspHead::direct;
  const auto get_pred_deltas = [&](Index prior) { return pred_deltas.subspan(5 * prior, 5); };
  // The angle that a prior is matched by: its prediction in the direct head, otherwise its anchor.
  const auto get_reference_theta = [&](Index prior) {
    return is_direct && std::isfinite(get_pred_deltas(prior)[4]) ? get_pred_deltas(prior)[4] : 0;
  };

  std::vector<MatchCandidate> candidates;
  for (size_t gt_index = 0; gt_index < ground_truth.size(); ++gt_index) {
    const auto [top, bottom] = find_nearby_cells(ground_truth[gt_index].y / grid.stride,
                                                 options.center_radius, grid.cells.y);
    const auto [left, right] = find_nearby_cells(ground_truth[gt_index].x / grid.stride,
                                                 options.center_radius, grid.cells.x);
    for (Index row = top; row < bottom; ++row) {
      for (Index prior = grid.get_prior_index(row, left, 0);
           prior < grid.get_prior_index(row, right, 0); ++prior) {
        const GraspDeltas deltas =
            grid.encode(prior, ground_truth[gt_index], get_reference_theta(prior));
        const double angle_error = std::abs(deltas[4] - get_reference_theta(prior));
        if (is_direct || angle_error <= kAngleTolerance)
          candidates.push_back({angle_error + std::hypot(deltas[0], deltas[1]), gt_index, prior});
      }
    }
  }

  // Greedy matching, lowest cost first. In the direct head, a ground-truth grasp takes only one
  // prior per cell, which leaves the others for grasps at other angles.
  std::ranges::sort(candidates);
  std::set<Index> matched_priors;
  std::set<std::pair<size_t, Index>> matched_gt_cells;
  GraspTargets targets{.confidences = std::vector<double>(grid.prior_count())};
  for (const auto& [cost, gt_index, prior] : candidates) {
    if (matched_priors.contains(prior)) continue;
    if (is_direct && !matched_gt_cells.emplace(gt_index, prior / grid.priors_per_cell).second)
      continue;
    matched_priors.insert(prior);
    targets.rectangles.push_back(
        {prior, grid.encode(prior, ground_truth[gt_index], get_reference_theta(prior))});
    targets.confidences[prior] = compute_confidence_target(
        grid.decode(prior, get_pred_deltas(prior)), ground_truth[gt_index], options.confidence);
  }
  if (options.confidence != ConfidenceTarget::success) return targets;
  for (Index prior = 0; prior < grid.prior_count(); ++prior) {
    const Grasp predicted = grid.decode(prior, get_pred_deltas(prior));
    double& best = targets.confidences[prior];
    for (const Grasp& gt_grasp : ground_truth)
      best = best < 1 ? std::max(best, compute_soft_success(predicted, gt_grasp)) : best;
  }
  return targets;
}

}  // namespace falconet
