#pragma once

#include <algorithm>

#include "falconet/core/base/index.h"

namespace falconet::kernels {

/// The indices [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool contains(Index index) const { return begin <= index && index < end; }

  /// The number of blocks of `length` that cover the range. The last block may be shorter.
  Index count_blocks(Index length) const { return ceil_div(size(), length); }
  /// Block `index`, when the range is split into blocks of `length`.
  Range get_block(Index index, Index length) const {
    return {begin + index * length, std::min(end, begin + (index + 1) * length)};
  }

  /// Part `index`, when the range is split into `count` nearly equal parts.
  Range get_part(Index index, Index count) const {
    return {begin + size() * index / count, begin + size() * (index + 1) / count};
  }
};

/// The block size that splits `size` most evenly into the fewest blocks of at most `max_size`,
/// rounded up to a multiple of `multiple`.
constexpr Index get_balanced_block_size(Index size, Index max_size, Index multiple) {
  return round_up(ceil_div(size, ceil_div(size, max_size)), multiple);
}

}  // namespace falconet::kernels
