#include "falconet/train/evaluation/error_analysis.h"

#include <algorithm>
#include <cmath>

#include "falconet/data/predictions/handler.h"
#include "falconet/train/evaluation/evaluator.h"

namespace falconet {
namespace {

DetectionCounts count_matches(const Matches& matches, double threshold) {
  DetectionCounts counts{.ground_truth = matches.ground_truth_count};
  for (const auto [score, is_true_positive] : matches.predictions) {
    if (score >= threshold) ++(is_true_positive ? counts.true_positives : counts.false_positives);
  }
  return counts;
}

std::vector<OperatingPoint> compute_operating_points(Matches matches) {
  std::ranges::sort(matches.predictions, std::greater{}, &PredictionMatch::score);
  std::vector<OperatingPoint> points;
  DetectionCounts counts{.ground_truth = matches.ground_truth_count};
  for (const auto [score, is_true_positive] : matches.predictions) {
    ++(is_true_positive ? counts.true_positives : counts.false_positives);
    if (points.empty() || points.back().threshold != score) points.push_back({score});
    points.back().counts = counts;
  }
  return points;
}

std::optional<double> find_best_f1_threshold(const std::vector<OperatingPoint>& points) {
  const auto best = std::ranges::max_element(
      points, {}, [](const OperatingPoint& point) { return point.counts.f1(); });
  if (best == points.end() || best->counts.true_positives == 0) return std::nullopt;
  const auto next = best + 1 != points.end() ? best + 1 : best;
  return std::clamp((best->threshold + next->threshold) / 2, 0.0, 1.0);
}

}  // namespace

ErrorAnalysis analyze_errors(const Evaluator& evaluator, double default_threshold) {
  const Index image_count = std::ssize(evaluator.ground_truth().images);
  Matches all_matches;
  for (Index i = 0; i < image_count; ++i) {
    const Matches matches = evaluator.get_matches(i);
    all_matches.predictions.append_range(matches.predictions);
    all_matches.ground_truth_count += matches.ground_truth_count;
  }

  ErrorAnalysis analysis{.operating_points = compute_operating_points(all_matches)};
  analysis.threshold =
      find_best_f1_threshold(analysis.operating_points).value_or(default_threshold);
  analysis.total_counts = count_matches(all_matches, analysis.threshold);
  const PredictionHandler& handler = get_prediction_handler(evaluator.ground_truth());
  for (Index i = 0; i < image_count; ++i) {
    const Matches matches = evaluator.get_matches(i);
    double top_score = 0;
    for (const PredictionMatch& match : matches.predictions) {
      top_score = std::max(top_score, match.score);
    }
    analysis.top_scores.push_back(top_score);
    // An image's counts cover the predictions that `falconet predict` keeps for it.
    analysis.image_counts.push_back(count_matches(
        matches, handler.get_score_threshold({{.score = top_score}}, analysis.threshold)));
    evaluator.update_confusion_matrix(analysis.confusion_matrix, i, analysis.threshold);
  }
  return analysis;
}

std::vector<OperatingPoint> subsample_operating_points(const std::vector<OperatingPoint>& points) {
  constexpr std::size_t kMaxPointCount = 200;
  if (points.size() <= kMaxPointCount) return points;
  // Most predictions have low scores, so the samples are spaced by threshold and not by rank.
  std::vector<OperatingPoint> samples;
  double next_threshold = INFINITY;
  for (const OperatingPoint& point : points) {
    if (point.threshold > next_threshold && &point != &points.back()) continue;
    samples.push_back(point);
    next_threshold = point.threshold - 1.0 / kMaxPointCount;
  }
  return samples;
}

}  // namespace falconet
