#include "falconet/core/runtime/profile.h"

#include <algorithm>
#include <utility>

namespace falconet {
namespace {

thread_local Profile* active_profile = nullptr;

}  // namespace

Profile::Profile(bool steps_only)
    : previous_(std::exchange(active_profile, this)), steps_only_(steps_only) {}
Profile::~Profile() { active_profile = previous_; }
bool Profile::is_active() { return active_profile != nullptr; }

std::vector<Profile::Row> Profile::rows() const {
  std::vector<Row> rows;
  rows.reserve(rows_.size());
  for (const auto& entry : rows_) rows.push_back(entry.second);
  std::ranges::stable_sort(rows, std::greater(), &Row::seconds);
  return rows;
}

void Profile::record_elapsed_time(bool is_serial) {
  const auto now = std::chrono::steady_clock::now();
  const double seconds =
      std::chrono::duration<double>(now - std::exchange(last_timestamp_, now)).count();
  if (current_row_ == nullptr) return;
  current_row_->seconds += seconds;
  if (is_serial) current_row_->serial_seconds += seconds;
}

Profile::ParallelScope::ParallelScope() : profile_(std::exchange(active_profile, nullptr)) {
  if (profile_ != nullptr) profile_->record_elapsed_time(true);
}

Profile::ParallelScope::~ParallelScope() {
  active_profile = profile_;
  if (profile_ != nullptr) profile_->record_elapsed_time(false);
}

Pass ProfileScope::get_current_pass() {
  return active_profile != nullptr && active_profile->current_row_ != nullptr
             ? active_profile->current_row_->pass
             : Pass::forward;
}

ProfileScope::ProfileScope(std::string_view name, double flops)
    : ProfileScope(name, get_current_pass(), flops) {}

ProfileScope::ProfileScope(std::string_view name, Pass pass, double flops)
    : profile_(active_profile) {
  if (profile_ == nullptr) return;
  if (profile_->steps_only_ && profile_->current_row_ == nullptr && name != Profile::kStepScope) {
    profile_ = nullptr;
    return;
  }
  profile_->record_elapsed_time(true);
  const Profile::Row empty_row{std::string(name), pass};
  Profile::Row& row = profile_->rows_.try_emplace({empty_row.name, pass}, empty_row).first->second;
  previous_ = std::exchange(profile_->current_row_, &row);
  if (previous_ != &row) ++row.calls;
  row.flops += flops;
}

ProfileScope::~ProfileScope() {
  if (profile_ == nullptr) return;
  profile_->record_elapsed_time(true);
  profile_->current_row_ = previous_;
}

}  // namespace falconet
