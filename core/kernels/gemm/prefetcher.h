#pragma once

#include <array>

#include "falconet/core/kernels/range.h"

namespace falconet::kernels {

/// Floats in a cache line, and in the widest vector of any instruction set.
constexpr Index kMaxLanes = 16;

/// `row_count` rows of `length` floats, `stride` floats apart.
struct StridedRegion {
  const float* start = nullptr;
  Index length = 0;
  Index stride = 0;
  Index row_count = 1;

  /// Part `index` of the rows, when they are split into `count` nearly equal parts.
  StridedRegion get_part(Index index, Index count) const {
    const Range row_range = Range{0, row_count}.get_part(index, count);
    return {start + row_range.begin * stride, length, stride, row_range.size()};
  }
};

/// Software prefetch of the next operands. The micro-kernel prefetches one cache line at a time as
/// it computes, which overlaps memory latency with arithmetic. A prefetch is only a hint, so an
/// invalid address is harmless.
class Prefetcher {
 public:
  using Regions = std::array<StridedRegion, 3>;

  explicit Prefetcher(const Regions& regions) : regions_(regions) {}

  void prefetch_line() {
    if (remaining_ <= 0) {
      if (region_index_ == regions_.size()) return;
      StridedRegion& region = regions_[region_index_];
      line_ = region.start;
      remaining_ = region.row_count > 0 ? region.length : 0;
      region.start += region.stride;
      if (--region.row_count <= 0) ++region_index_;
    }
    __builtin_prefetch(line_, 0, 2);
    line_ += kMaxLanes;
    remaining_ -= kMaxLanes;
  }

 private:
  const float* line_ = nullptr;
  Index remaining_ = 0;
  size_t region_index_ = 0;
  Regions regions_;
};

}  // namespace falconet::kernels
