// The first stage of COCO evaluation (COCOeval.evaluateImg): match one image's detections to its
// ground truth.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>

#include "falconet/train/metrics/coco_ap.h"

namespace falconet::coco {

constexpr int kThresholdCount = 10;  ///< IoU 0.5, 0.55, ... 0.95.
constexpr int kIou50Index = 0;
constexpr int kIou75Index = 5;

/// One bit per IoU threshold.
using ThresholdSet = std::bitset<kThresholdCount>;

/// Each metric is also computed over the ground truth of one area range.
enum AreaRange { kAllAreas, kSmall, kMedium, kLarge, kAreaRangeCount };

/// A detection is ignored at the thresholds at which neither bit is set.
struct MatchOutcome {
  ThresholdSet true_positive;
  ThresholdSet false_positive;
};

/// An evaluation retains one per detection, so the outcomes are packed into 16 bits per set.
class MatchedDetection {
 public:
  MatchedDetection(double detection_score, int detection_rank)
      : score(detection_score), rank(detection_rank) {}

  MatchOutcome get_outcome(int area_range) const {
    return {true_positive_bits_[area_range], false_positive_bits_[area_range]};
  }
  void set_outcome(int area_range, const MatchOutcome& outcome) {
    true_positive_bits_[area_range] = static_cast<std::uint16_t>(outcome.true_positive.to_ulong());
    false_positive_bits_[area_range] =
        static_cast<std::uint16_t>(outcome.false_positive.to_ulong());
  }

  double score;
  int rank;  ///< By descending score within the image and class, from 0.

 private:
  std::array<std::uint16_t, kAreaRangeCount> true_positive_bits_{}, false_positive_bits_{};
};

struct ClassMatches {
  std::array<Index, kAreaRangeCount> ground_truth_counts{};  ///< Without ignored annotations.
  std::vector<MatchedDetection> detections;
};

/// The matches by label, for each class that has an annotation or a prediction in one image.
using ImageMatches = std::map<int, ClassMatches>;

/// Matches the images of a dataset one at a time, and retains none of their masks.
class DatasetMatcher {
 public:
  /// `ground_truth` must outlive this object.
  DatasetMatcher(const Dataset& ground_truth, IouKind kind);

  /// Thread-safe for distinct images.
  void match_image(Index image_index, const std::vector<Prediction>& predictions);

  /// Empty for an image that match_image() has not received.
  const ImageMatches& get_matches(Index image_index) const { return matches_[image_index]; }
  /// Each class's matches over all images. Images are ordered by id, which breaks ties in score.
  std::vector<ClassMatches> group_by_class() const;

  const Dataset& ground_truth() const { return *ground_truth_; }
  IouKind kind() const { return kind_; }
  /// Per image and class: COCO's 100 (20 for keypoints), or more if the dataset has dense images.
  int max_detections() const { return max_detections_; }
  /// True if an image has more objects than COCO's limit on detections.
  bool exceeds_coco_limit() const { return exceeds_coco_limit_; }

 private:
  const Dataset* ground_truth_;
  IouKind kind_;
  int max_detections_;
  bool exceeds_coco_limit_;
  std::vector<ImageMatches> matches_;
};

/// The second stage, in coco_ap.cpp. Covers the images that `matcher` has received.
CocoScores accumulate_scores(const DatasetMatcher& matcher);

}  // namespace falconet::coco
