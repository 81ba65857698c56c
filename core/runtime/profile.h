// A per-op profiler.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "falconet/core/base/index.h"

namespace falconet {

enum class Pass { forward, backward };

/// During its lifetime, a Profile records the ProfileScopes of the thread that constructed it. Time
/// is attributed to the innermost scope (self time), and scopes inside a parallel loop count as
/// part of the loop.
class Profile {
 public:
  struct Row {
    std::string name;
    Pass pass = Pass::forward;
    Index calls = 0;
    double seconds = 0;
    double serial_seconds = 0;  ///< The part of `seconds` spent outside parallel loops.
    double flops = 0;           ///< By the direct formula, even if the kernel needs fewer.
  };

  /// The name of the scope around a training step or a prediction. That row holds the time not
  /// attributed to any op.
  static constexpr std::string_view kStepScope = "between ops";

  /// With `steps_only`, ignores everything outside kStepScope scopes, such as data loading and
  /// checkpointing.
  explicit Profile(bool steps_only = false);
  ~Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  /// The rows in descending order of `seconds`.
  std::vector<Row> rows() const;

  /// True if a ProfileScope on this thread would be recorded.
  static bool is_active();

  /// Marks a parallel loop.
  class ParallelScope {
   public:
    ParallelScope();
    ~ParallelScope();
    ParallelScope(const ParallelScope&) = delete;
    ParallelScope& operator=(const ParallelScope&) = delete;

   private:
    Profile* profile_;
  };

 private:
  friend class ProfileScope;

  /// Adds the time since the previous call to the current row.
  void record_elapsed_time(bool is_serial);

  std::map<std::pair<std::string, Pass>, Row> rows_;
  Row* current_row_ = nullptr;
  std::chrono::steady_clock::time_point last_timestamp_;
  Profile* previous_;
  bool steps_only_;
};

/// Attributes the time of a scope to `name`. Does nothing while no Profile is active.
class ProfileScope {
 public:
  /// Inherits the pass of the enclosing scope.
  explicit ProfileScope(std::string_view name, double flops = 0);
  ProfileScope(std::string_view name, Pass pass, double flops = 0);
  ~ProfileScope();
  ProfileScope(const ProfileScope&) = delete;
  ProfileScope& operator=(const ProfileScope&) = delete;

 private:
  static Pass get_current_pass();

  Profile* profile_;
  Profile::Row* previous_ = nullptr;
};

}  // namespace falconet
