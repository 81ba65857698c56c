// The second stage of COCO evaluation (COCOeval.accumulate): rank each class's detections over all
// images, and compute precision and recall along that ranking.
#include "falconet/train/metrics/coco_ap.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "falconet/core/runtime/parallel.h"
#include "falconet/train/metrics/coco_matching.h"

namespace falconet {
namespace coco {
namespace {

constexpr int kRecallLevelCount = 101;  // 0, 0.01, ... 1.

constexpr auto kBoxAndMaskMetrics = std::to_array<CocoMetric>({
    {"ap", &CocoScores::ap},
    {"ap50", &CocoScores::ap50},
    {"ap75", &CocoScores::ap75},
    {"ap_small", &CocoScores::ap_small},
    {"ap_medium", &CocoScores::ap_medium},
    {"ap_large", &CocoScores::ap_large},
    {"ar1", &CocoScores::ar1},
    {"ar10", &CocoScores::ar10},
    {"ar100", &CocoScores::ar100},
    {"ar_small", &CocoScores::ar_small},
    {"ar_medium", &CocoScores::ar_medium},
    {"ar_large", &CocoScores::ar_large},
});

constexpr auto kKeypointMetrics = std::to_array<CocoMetric>({
    {"ap", &CocoScores::ap},
    {"ap50", &CocoScores::ap50},
    {"ap75", &CocoScores::ap75},
    {"ap_medium", &CocoScores::ap_medium},
    {"ap_large", &CocoScores::ap_large},
    {"ar20", &CocoScores::ar20},
    {"ar50", &CocoScores::ar50},
    {"ar75", &CocoScores::ar75},
    {"ar_medium", &CocoScores::ar_medium},
    {"ar_large", &CocoScores::ar_large},
});

/// Interpolated precision: for each recall level, the maximum precision at that recall or higher.
/// The detections of `matches` must be sorted by descending score.
std::vector<double> compute_precision_curve(const ClassMatches& matches, AreaRange area_range,
                                            int threshold_index) {
  // Precision has its local maxima at true positives, so only those are stored: precisions[i] is
  // the precision at recall (i + 1) / ground_truth_count.
  std::vector<double> precisions;
  double detection_count = 0;
  for (const MatchedDetection& detection : matches.detections) {
    const auto [true_positive, false_positive] = detection.get_outcome(area_range);
    detection_count += true_positive[threshold_index] || false_positive[threshold_index] ? 1 : 0;
    if (true_positive[threshold_index]) {
      precisions.push_back((precisions.size() + 1) / detection_count);
    }
  }
  const auto ground_truth_count = static_cast<double>(matches.ground_truth_counts[area_range]);
  double max_precision = 0;
  std::vector<double> curve(kRecallLevelCount);
  for (int level = kRecallLevelCount - 1; level >= 0; --level) {
    while (!precisions.empty() && precisions.size() / ground_truth_count >= level * 0.01) {
      max_precision = std::max(max_precision, precisions.back());
      precisions.pop_back();
    }
    curve[level] = max_precision;
  }
  return curve;
}

/// The area under the precision curve, averaged over `thresholds`. Empty without ground truth.
std::optional<double> compute_average_precision(const ClassMatches& matches, AreaRange area_range,
                                                ThresholdSet thresholds) {
  if (matches.ground_truth_counts[area_range] == 0) return std::nullopt;
  double total = 0;
  for (int threshold_index = 0; threshold_index < kThresholdCount; ++threshold_index) {
    if (!thresholds[threshold_index]) continue;
    const std::vector<double> curve = compute_precision_curve(matches, area_range, threshold_index);
    total += std::accumulate(curve.rbegin(), curve.rend(), 0.0) / kRecallLevelCount;
  }
  return total / thresholds.count();
}

/// The recall of each image's top `max_detections`, averaged over `thresholds`. Empty without
/// ground truth.
std::optional<double> compute_average_recall(const ClassMatches& matches, AreaRange area_range,
                                             ThresholdSet thresholds, int max_detections) {
  if (matches.ground_truth_counts[area_range] == 0) return std::nullopt;
  double true_positive_count = 0;
  for (const MatchedDetection& detection : matches.detections) {
    if (detection.rank >= max_detections) continue;
    true_positive_count += (detection.get_outcome(area_range).true_positive & thresholds).count();
  }
  return true_positive_count / (thresholds.count() * matches.ground_truth_counts[area_range]);
}

CocoScores compute_class_scores(ClassMatches matches, const std::string& class_name,
                                int max_detections) {
  std::ranges::stable_sort(matches.detections, std::greater(), &MatchedDetection::score);
  constexpr ThresholdSet kAll = ~ThresholdSet();
  constexpr ThresholdSet kAt50 = 1 << kIou50Index;
  constexpr ThresholdSet kAt75 = 1 << kIou75Index;
  CocoScores scores{.ap = compute_average_precision(matches, kAllAreas, kAll),
                    .ap50 = compute_average_precision(matches, kAllAreas, kAt50),
                    .ap75 = compute_average_precision(matches, kAllAreas, kAt75),
                    .ap_small = compute_average_precision(matches, kSmall, kAll),
                    .ap_medium = compute_average_precision(matches, kMedium, kAll),
                    .ap_large = compute_average_precision(matches, kLarge, kAll),
                    .ar1 = compute_average_recall(matches, kAllAreas, kAll, 1),
                    .ar10 = compute_average_recall(matches, kAllAreas, kAll, 10),
                    .ar100 = compute_average_recall(matches, kAllAreas, kAll, max_detections),
                    .ar_small = compute_average_recall(matches, kSmall, kAll, max_detections),
                    .ar_medium = compute_average_recall(matches, kMedium, kAll, max_detections),
                    .ar_large = compute_average_recall(matches, kLarge, kAll, max_detections),
                    .ar20 = compute_average_recall(matches, kAllAreas, kAll, max_detections),
                    .ar50 = compute_average_recall(matches, kAllAreas, kAt50, max_detections),
                    .ar75 = compute_average_recall(matches, kAllAreas, kAt75, max_detections)};
  if (scores.ap && scores.ap50) {
    scores.per_class = {{class_name, *scores.ap, *scores.ap50,
                         compute_precision_curve(matches, kAllAreas, kIou50Index)}};
  }
  return scores;
}

/// The mean of `metric` over the classes for which it is defined: the "m" of mAP.
std::optional<double> average_over_classes(const std::vector<CocoScores>& scores_by_class,
                                           std::optional<double> CocoScores::* metric) {
  double total = 0;
  int class_count = 0;
  for (const CocoScores& scores : scores_by_class) {
    total += (scores.*metric).value_or(0);
    class_count += scores.*metric ? 1 : 0;
  }
  return class_count > 0 ? std::optional(total / class_count) : std::nullopt;
}

}  // namespace

CocoScores accumulate_scores(const DatasetMatcher& matcher) {
  std::vector<ClassMatches> matches = matcher.group_by_class();
  std::vector<CocoScores> scores_by_class(matches.size());
  parallel_for(std::ssize(matches), [&](Index label) {
    scores_by_class[label] = compute_class_scores(std::move(matches[label]),
                                                  matcher.ground_truth().categories[label].name,
                                                  matcher.max_detections());
  });

  CocoScores scores{.kind = matcher.kind()};
  if (matcher.exceeds_coco_limit()) scores.max_detections = matcher.max_detections();
  for (const auto& [name, metric] : get_metrics(scores.kind)) {
    scores.*metric = average_over_classes(scores_by_class, metric);
  }
  for (const CocoScores& class_scores : scores_by_class) {
    scores.per_class.append_range(class_scores.per_class);
  }
  return scores;
}

}  // namespace coco

std::span<const CocoMetric> get_metrics(IouKind kind) {
  if (kind == IouKind::keypoints) return coco::kKeypointMetrics;
  return coco::kBoxAndMaskMetrics;
}

CocoScores coco_scores(const Dataset& ground_truth,
                       const std::vector<std::vector<Prediction>>& predictions, IouKind kind) {
  require(predictions.size() == ground_truth.images.size(),
          "coco_scores: {} lists of predictions for {} images", predictions.size(),
          ground_truth.images.size());
  coco::DatasetMatcher matcher(ground_truth, kind);
  parallel_for(std::ssize(predictions), [&](Index i) { matcher.match_image(i, predictions[i]); });
  return coco::accumulate_scores(matcher);
}

}  // namespace falconet
