#include "falconet/train/metrics/coco_matching.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "falconet/data/io/input.h"
#include "falconet/models/detection_limits.h"
#include "falconet/train/engine/dataset_statistics.h"

namespace falconet::coco {
namespace {

// The limits of COCOeval, per image and class.
constexpr int kMaxDetections = 100;
constexpr int kMaxKeypointDetections = 20;

/// Uses the floating-point expression of pycocotools, so that an IoU exactly at a threshold
/// compares the same way.
double get_iou_threshold(int threshold_index) {
  return 0.5 + threshold_index * ((0.95 - 0.5) / (kThresholdCount - 1));
}

/// Both bounds are inclusive.
bool is_in_area_range(double area, int area_range) {
  constexpr std::array<double, kAreaRangeCount> kMinArea{0, 0, 32 * 32, 96 * 96};
  constexpr std::array<double, kAreaRangeCount> kMaxArea{1e10, 32 * 32, 96 * 96, 1e10};
  return area >= kMinArea[area_range] && area <= kMaxArea[area_range];
}

/// An operand of IoU: a box, or a mask with its bounding box.
struct Region {
  Box box;
  double area;
  std::optional<Rle> mask;

  explicit Region(const Box& extent) : box(extent), area(extent.area()) {}
  explicit Region(Rle rle)
      : box(get_bounding_box(rle)), area(falconet::area(rle)), mask(std::move(rle)) {}
};

Region make_region(const Box& box, const std::optional<Segmentation>& segmentation,
                   ImageSize image_size, IouKind kind) {
  if (kind != IouKind::mask) return Region(box);
  return Region(segmentation ? to_rle(*segmentation, image_size) : rasterize(box, image_size));
}

/// IoU, or intersection / predicted area if the ground truth is a crowd.
double compute_region_iou(const Region& predicted, const Region& ground_truth, bool is_crowd) {
  double overlap_area = intersection_area(predicted.box, ground_truth.box);
  if (overlap_area > 0 && predicted.mask && ground_truth.mask) {
    overlap_area = static_cast<double>(intersection_area(*predicted.mask, *ground_truth.mask));
  }
  if (overlap_area == 0) return 0;
  return overlap_area /
         (is_crowd ? predicted.area : predicted.area + ground_truth.area - overlap_area);
}

bool has_labeled_keypoint(const Annotation& annotation) {
  return std::ranges::any_of(annotation.pose, &Keypoint::is_labeled);
}

/// If `ground_truth` has no labeled keypoint, distances are measured to its box, enlarged to three
/// times the width and height.
double compute_annotation_oks(const Pose& predicted, const Annotation& ground_truth,
                              std::span<const double> oks_sigmas) {
  if (predicted.empty() || oks_sigmas.empty()) return 0;
  if (has_labeled_keypoint(ground_truth)) {
    return oks(ground_truth.pose, predicted, ground_truth.area, oks_sigmas);
  }
  const Box box = sort_corners(ground_truth.box);
  Pose clamped;
  for (const Keypoint& keypoint : predicted) {
    clamped.push_back({{std::clamp(keypoint.at.x, box.x1 - box.width(), box.x2 + box.width()),
                        std::clamp(keypoint.at.y, box.y1 - box.height(), box.y2 + box.height())}});
  }
  return oks(clamped, predicted, ground_truth.area, oks_sigmas);
}

/// False if `annotation` is ignored, or lacks the mask or keypoints that `kind` evaluates.
bool is_evaluated(const Annotation& annotation, IouKind kind) {
  if (kind == IouKind::mask && !annotation.segmentation) return false;
  if (kind == IouKind::keypoints && !has_labeled_keypoint(annotation)) return false;
  return !annotation.ignored();
}

/// The ground truth and the predictions of one class in one image.
struct ClassInstances {
  std::vector<const Annotation*> ground_truth;
  std::vector<const Prediction*> predictions;
  std::span<const double> oks_sigmas;
};

/// An annotation whose IoU or OKS with a prediction reaches the lowest threshold.
struct MatchCandidate {
  Index ground_truth_index;
  double overlap;
};

/// Returns one list of candidates per prediction.
std::vector<std::vector<MatchCandidate>> find_candidates(const ClassInstances& instances,
                                                         ImageSize image_size, IouKind kind) {
  std::vector<std::vector<MatchCandidate>> candidates(instances.predictions.size());
  if (instances.ground_truth.empty() || instances.predictions.empty()) return candidates;
  std::vector<Region> regions;
  regions.reserve(instances.ground_truth.size());
  for (const Annotation* annotation : instances.ground_truth) {
    regions.push_back(make_region(annotation->box, annotation->segmentation, image_size, kind));
  }
  for (const auto& [prediction_index, prediction] : std::views::enumerate(instances.predictions)) {
    const Region predicted = make_region(prediction->box, prediction->mask, image_size, kind);
    for (const auto& [index, annotation] : std::views::enumerate(instances.ground_truth)) {
      const double overlap =
          kind == IouKind::keypoints
              ? compute_annotation_oks(prediction->joints, *annotation, instances.oks_sigmas)
              : compute_region_iou(predicted, regions[index], annotation->crowd);
      if (overlap >= get_iou_threshold(0)) candidates[prediction_index].push_back({index, overlap});
    }
  }
  return candidates;
}

/// Returns the ground-truth index of the unmatched candidate with the highest overlap, the last on
/// ties. Any evaluated annotation takes priority over any ignored one.
std::optional<Index> select_candidate(const std::vector<MatchCandidate>& candidates,
                                      int threshold_index, const std::vector<bool>& evaluated,
                                      const std::vector<ThresholdSet>& matched) {
  std::optional<Index> selected;
  std::pair best_priority(false, 0.0);
  for (const auto& [index, overlap] : candidates) {
    if (matched[index][threshold_index] || overlap < get_iou_threshold(threshold_index)) continue;
    const std::pair<bool, double> priority(evaluated[index], overlap);
    if (priority < best_priority) continue;
    best_priority = priority;
    selected = index;
  }
  return selected;
}

/// Greedy matching: in order of descending score, each prediction takes the best unmatched
/// annotation.
ClassMatches match_class(ClassInstances instances, ImageSize image_size, IouKind kind,
                         int max_detections) {
  auto& [ground_truth, predictions, oks_sigmas] = instances;
  std::ranges::stable_sort(predictions, std::greater(), &Prediction::score);
  if (std::ssize(predictions) > max_detections) predictions.resize(max_detections);
  const auto all_candidates = find_candidates(instances, image_size, kind);

  ClassMatches matches;
  matches.detections.reserve(predictions.size());
  for (const auto& [rank, prediction] : std::views::enumerate(predictions)) {
    matches.detections.emplace_back(prediction->score, static_cast<int>(rank));
  }
  std::vector<bool> evaluated;        // Per annotation.
  std::vector<ThresholdSet> matched;  // Per annotation.
  for (int area_range = 0; area_range < kAreaRangeCount; ++area_range) {
    evaluated.clear();
    for (const Annotation* annotation : ground_truth) {
      evaluated.push_back(is_evaluated(*annotation, kind) &&
                          is_in_area_range(annotation->area, area_range));
    }
    matches.ground_truth_counts[area_range] = std::count(evaluated.begin(), evaluated.end(), true);
    matched.assign(ground_truth.size(), {});
    for (auto&& [prediction, candidates, detection] :
         std::views::zip(predictions, all_candidates, matches.detections)) {
      MatchOutcome outcome;
      if (is_in_area_range(prediction->area.value_or(prediction->box.area()), area_range)) {
        outcome.false_positive.set();
      }
      for (int threshold_index = 0; !candidates.empty() && threshold_index < kThresholdCount;
           ++threshold_index) {
        const auto index = select_candidate(candidates, threshold_index, evaluated, matched);
        if (!index) continue;
        // A crowd or difficult annotation can match any number of predictions.
        matched[*index][threshold_index] = !ground_truth[*index]->ignored();
        outcome.true_positive[threshold_index] = evaluated[*index];
        outcome.false_positive[threshold_index] = false;
      }
      detection.set_outcome(area_range, outcome);
    }
  }
  return matches;
}

}  // namespace

DatasetMatcher::DatasetMatcher(const Dataset& ground_truth, IouKind kind)
    : ground_truth_(&ground_truth), kind_(kind), matches_(ground_truth.images.size()) {
  const int coco_limit = kind == IouKind::keypoints ? kMaxKeypointDetections : kMaxDetections;
  const Index max_object_count = count_max_objects(ground_truth);
  max_detections_ = choose_dense_detection_limit(max_object_count).value_or(coco_limit);
  exceeds_coco_limit_ = max_object_count > coco_limit;
}

void DatasetMatcher::match_image(Index image_index, const std::vector<Prediction>& predictions) {
  const ImageRecord& record = ground_truth_->images[image_index];
  const std::vector<Category>& categories = ground_truth_->categories;
  std::map<int, ClassInstances> instances_by_label;
  for (const Annotation& annotation : record.annotations) {
    instances_by_label[annotation.label].ground_truth.push_back(&annotation);
  }
  for (const Prediction& prediction : predictions) {
    instances_by_label[prediction.label].predictions.push_back(&prediction);
  }
  with_error_context(record.file_name, [&] {
    for (auto& [label, instances] : instances_by_label) {
      require(label >= 0 && label < std::ssize(categories),
              "coco_scores: label {}, but there are {} classes", label, categories.size());
      instances.oks_sigmas = categories[label].skeleton.oks_sigmas;
      matches_[image_index][label] =
          match_class(std::move(instances), record.size, kind_, max_detections_);
    }
  });
}

std::vector<ClassMatches> DatasetMatcher::group_by_class() const {
  std::vector<Index> image_indices(matches_.size());
  std::ranges::iota(image_indices, 0);
  std::ranges::stable_sort(image_indices, {}, [&](Index i) { return ground_truth_->images[i].id; });
  std::vector<ClassMatches> matches_by_class(ground_truth_->categories.size());
  for (const Index image_index : image_indices) {
    for (const auto& [label, matches] : matches_[image_index]) {
      auto& [counts, detections] = matches_by_class[label];
      std::ranges::transform(counts, matches.ground_truth_counts, counts.begin(), std::plus());
      detections.append_range(matches.detections);
    }
  }
  return matches_by_class;
}

}  // namespace falconet::coco
