#include "falconet/layers/detection/sampler.h"

namespace falconet {

SampledIndices sample(std::span<const Match> matches, const SamplerOptions& options,
                      Random& random) {
  SampledIndices sampled;
  for (Index i = 0; i < std::ssize(matches); ++i) {
    if (matches[i].kind == Match::Kind::positive) sampled.positives.push_back(i);
    if (matches[i].kind == Match::Kind::negative) sampled.negatives.push_back(i);
  }
  random.subsample(sampled.positives,
                   static_cast<Index>(options.count * options.positive_fraction));
  const Index positive_count = std::ssize(sampled.positives);
  Index total_count = options.count;
  if (options.keep_ratio && positive_count > 0) {
    total_count = std::min<Index>(
        total_count, std::lround(static_cast<double>(positive_count) / options.positive_fraction));
  }
  random.subsample(sampled.negatives, total_count - positive_count);
  return sampled;
}

}  // namespace falconet
