#pragma once

#include <vector>

#include "falconet/core/base/index.h"
#include "falconet/core/structures/geometry.h"

namespace falconet {

/// A series for plotting, downsampled online to at most kMaxPointCount points. Each stored point is
/// the mean of a bucket of consecutive inputs; the bucket size doubles when the series is full.
class Curve {
 public:
  static constexpr std::size_t kMaxPointCount = 200;

  void add(Point point) {
    if (last_bucket_count_ == bucket_size_) {
      if (means_.size() == kMaxPointCount) merge_bucket_pairs();
      means_.emplace_back();
      last_bucket_count_ = 0;
    }
    means_.back() =
        interpolate(means_.back(), point, 1 / static_cast<double>(++last_bucket_count_));
  }

  const std::vector<Point>& points() const { return means_; }

 private:
  static Point interpolate(Point from, Point to, double weight) {
    return {from.x + weight * (to.x - from.x), from.y + weight * (to.y - from.y)};
  }

  void merge_bucket_pairs() {
    for (std::size_t i = 0; i < kMaxPointCount / 2; ++i) {
      means_[i] = interpolate(means_[2 * i], means_[2 * i + 1], 0.5);
    }
    means_.resize(kMaxPointCount / 2);
    bucket_size_ *= 2;
  }

  std::vector<Point> means_;
  Index bucket_size_ = 1;
  Index last_bucket_count_ = 1;  ///< Starts full, so that the first point opens a bucket.
};

}  // namespace falconet
