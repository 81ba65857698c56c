// Keypoints, skeletons, and object keypoint similarity (OKS), by which poses are matched and
// scored.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "falconet/core/structures/geometry.h"

namespace falconet {

/// COCO's visibility flags 0, 1 and 2.
enum class Visibility { unlabeled, occluded, visible };

struct Keypoint {
  Point at;
  Visibility visibility = Visibility::visible;

  bool is_labeled() const { return visibility != Visibility::unlabeled; }
  bool operator==(const Keypoint&) const = default;
};

/// One keypoint per name of the skeleton; empty for an instance without keypoints.
using Pose = std::vector<Keypoint>;

struct Skeleton {
  std::vector<std::string> names;
  std::vector<std::pair<int, int>> edges;  ///< Zero-based indices into `names`.
  std::vector<double> oks_sigmas;          ///< Per keypoint, the annotation noise in oks().

  bool empty() const { return names.empty(); }
  bool operator==(const Skeleton&) const = default;
};

/// The bounding box of the labeled keypoints; all zero if there are none.
Box get_keypoint_bounds(const Pose& pose);

/// COCO's 17 person keypoints.
const Skeleton& get_coco_skeleton();

/// COCO's OKS sigmas for keypoints that have COCO names, and 0.079 for other keypoints.
std::vector<double> get_default_oks_sigmas(std::span<const std::string> names);

/// For each keypoint, the index of its counterpart under a horizontal flip: `left_eye` for
/// `right_eye`, `L-Hip` for `R-Hip`, `nose` for `nose`. std::nullopt if `names` contains no
/// left-right pair.
std::optional<std::vector<int>> get_flip_indices(std::span<const std::string> names);

/// Object keypoint similarity, the IoU analog for poses: the mean over the labeled keypoints of
/// `ground_truth` of
///
///   exp(-distance^2 / (2 area (2 sigma)^2))
///
/// Returns 0 if no keypoint is labeled.
double oks(const Pose& ground_truth, const Pose& prediction, double area,
           std::span<const double> oks_sigmas);

}  // namespace falconet
