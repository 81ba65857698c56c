// The balanced positive-negative sampler. Nearly all anchors and proposals are background, so the
// losses use a random subset with a bounded fraction of positives.
#pragma once

#include <span>
#include <vector>

#include "falconet/core/base/random.h"
#include "falconet/layers/detection/matcher.h"

namespace falconet {

struct SamplerOptions {
  int count = 256;
  double positive_fraction = 0.5;  ///< The maximum fraction of `count` that is positive.
  /// With too few positives, also sample fewer negatives, to preserve `positive_fraction`. An image
  /// without positives still gets `count` negatives.
  bool keep_ratio = false;
};

/// Indices into the list of matches.
struct SampledIndices {
  std::vector<Index> positives, negatives;
};

SampledIndices sample(std::span<const Match> matches, const SamplerOptions& options,
                      Random& random);

}  // namespace falconet
