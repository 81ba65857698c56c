#pragma once

#include <any>
#include <deque>

#include "falconet/core/base/error.h"
#include "falconet/core/base/random.h"
#include "falconet/core/runtime/profile.h"

namespace falconet {

/// The discrete choices that a loss makes for one batch, such as the sampled anchors and RoIs. They
/// are not differentiable functions of the weights, so a gradient check must hold them fixed: after
/// rewind(), evaluating the loss again replays them in order.
class Sampling {
 public:
  explicit Sampling(const Random& random) : random_(random) {}

  /// Returns choose(generator) and stores it. During a replay, returns the stored result of the
  /// corresponding call instead. The reference is valid for the lifetime of the Sampling.
  template <class Choose>
  const auto& once(const Choose& choose) {
    using Choice = std::decay_t<std::invoke_result_t<Choose, Random>>;
    const ProfileScope profile_scope("assign_targets");
    if (next_index_ == choices_.size()) {
      // The entry exists before choose() runs, since choose() may call once() too.
      Entry& entry = choices_.emplace_back();
      ++next_index_;
      entry.value = choose(Random(random_.next_uint64()));
      entry.end_index = next_index_;
      return std::any_cast<const Choice&>(entry.value);
    }
    const Entry& entry = choices_[next_index_];
    require(entry.value.type() == typeid(Choice),
            "Sampling::once: call {} returns another type than before rewind(); a loss must make "
            "the same calls in the same order",
            next_index_);
    next_index_ = entry.end_index;
    return std::any_cast<const Choice&>(entry.value);
  }

  void rewind() { next_index_ = 0; }

 private:
  struct Entry {
    std::any value;
    size_t end_index = 0;  ///< The first entry after this call and the calls nested in it.
  };

  Random random_;
  std::deque<Entry> choices_;
  size_t next_index_ = 0;
};

}  // namespace falconet
