#include "falconet/train/inference/tta_merge.h"

#include <ranges>

#include "falconet/data/predictions/handler.h"

namespace falconet {
namespace {

/// A detection joins a cluster only if their similarity is above this threshold.
constexpr double kSimilarityThreshold = 0.5;

/// The detections of one object, at most one per view.
struct DetectionCluster {
  Detection mean;  ///< The weighted mean of the geometry, and the sum of the scores.
  std::vector<bool> has_view;
};

/// Null if no cluster of the same class without `view_index` is similar enough to `detection`.
DetectionCluster* find_most_similar_cluster(std::vector<DetectionCluster>& clusters,
                                            const Detection& detection, Index view_index,
                                            const Category& category) {
  const PredictionHandler& handler = get_prediction_handler(detection);
  DetectionCluster* best_cluster = nullptr;
  double best_similarity = kSimilarityThreshold;
  for (DetectionCluster& cluster : clusters) {
    if (cluster.has_view[view_index] || cluster.mean.label != detection.label ||
        &get_prediction_handler(cluster.mean) != &handler) {
      continue;
    }
    const double similarity = handler.compute_similarity(cluster.mean, detection, category);
    if (similarity > best_similarity) {
      best_cluster = &cluster;
      best_similarity = similarity;
    }
  }
  return best_cluster;
}

}  // namespace

// Greedy clustering by descending score. The model has already applied NMS to each view, so two
// detections of one view are distinct objects and never share a cluster.
std::vector<Detection> merge_views(const std::vector<std::vector<Detection>>& detections_by_view,
                                   const std::vector<Category>& categories) {
  const std::size_t view_count = detections_by_view.size();
  std::vector<std::pair<const Detection*, Index>> ranked;
  for (const auto& [view_index, detections] : std::views::enumerate(detections_by_view)) {
    for (const Detection& detection : detections) ranked.emplace_back(&detection, view_index);
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto& item) { return item.first->score; });

  std::vector<DetectionCluster> clusters;
  for (const auto& [detection, view_index] : ranked) {
    DetectionCluster* cluster = find_most_similar_cluster(clusters, *detection, view_index,
                                                          categories.at(detection->label));
    if (cluster == nullptr) {
      cluster = &clusters.emplace_back(*detection, std::vector<bool>(view_count));
    } else {
      Detection& mean = cluster->mean;
      mean.score += detection->score;
      const double weight = mean.score > 0 ? detection->score / mean.score : 0;
      get_prediction_handler(mean).interpolate(mean, *detection, weight);
    }
    cluster->has_view[view_index] = true;
  }

  std::vector<Detection> merged;
  merged.reserve(clusters.size());
  for (DetectionCluster& cluster : clusters) {
    merged.emplace_back(std::move(cluster.mean)).score /= static_cast<double>(view_count);
  }
  std::ranges::stable_sort(merged, std::greater(), &Detection::score);
  return merged;
}

}  // namespace falconet
