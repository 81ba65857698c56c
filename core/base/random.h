#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "falconet/core/base/index.h"

namespace falconet {

/// A seeded random number generator (SplitMix64). There is no global generator: every function that
/// samples takes a Random. The distributions are implemented here because those of <random> differ
/// between standard libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// An independent generator for one image, step or task, identified by `key`. Does not advance
  /// this generator, so forks can be made in any order and on any thread.
  Random fork(std::uint64_t key) const { return Random(mix(mix(state_) + mix(key + kIncrement))); }

  std::uint64_t next_uint64() { return mix(state_ += kIncrement); }

  /// A uniform sample from [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(next_uint64() >> 11) * 0x1p-53;
  }

  /// A uniform random integer in [0, count), like randint. `count` must be positive.
  Index below(Index count) { return static_cast<Index>(next_uint64() % count); }

  bool sample_bernoulli(double probability) { return uniform() < probability; }

  /// A standard normal sample, by the Box-Muller transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Samples `count` of `items` without replacement, in place and in random order. Keeps all items
  /// if there are fewer than `count`.
  template <class T>
  void subsample(std::vector<T>& items, Index count) {
    const Index size = std::ssize(items);
    if (count > size) count = size;
    for (Index i = 0; i < count; ++i) std::swap(items[i], items[i + below(size - i)]);
    items.erase(items.begin() + count, items.end());
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    subsample(items, std::ssize(items));
  }

 private:
  static constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace falconet
