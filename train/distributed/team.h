// The process group of data-parallel training. Each rank holds the whole model and trains on its
// own batches.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

namespace falconet {

/// A process group. The base class is a single-process group. Every rank must call the collective
/// operations in the same order, from one thread at a time.
class Team {
 public:
  virtual ~Team() = default;

  static Team& get_single_process() {
    static Team team;
    return team;
  }

  virtual int rank() const { return 0; }
  /// The number of processes.
  virtual int world_size() const { return 1; }
  /// The number of processes on this machine.
  virtual int local_world_size() const { return 1; }
  /// Replaces each value with the sum over all ranks.
  virtual void all_reduce_sum(std::span<float> /*values*/) {}
  /// Replaces the bytes with those of rank 0.
  virtual void broadcast(std::span<std::byte> /*bytes*/) {}

  /// Only the main process evaluates and accesses the run directory.
  bool is_main_process() const { return rank() == 0; }

  /// True if `condition` is true on any rank.
  bool all_reduce_any(bool condition) {
    std::array count{condition ? 1.0F : 0.0F};
    all_reduce_sum(count);
    return count[0] > 0;
  }

  /// Returns the `value` of rank 0 on every rank.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  T broadcast_from_main(T value) {
    broadcast(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  std::string broadcast_from_main(std::string text) {
    text.resize(broadcast_from_main(text.size()));
    broadcast(std::as_writable_bytes(std::span(text)));
    return text;
  }
};

/// Initializes the process group that `mpirun` launched, or returns a single-process group without
/// `mpirun`. Call it at most once per process.
std::unique_ptr<Team> join_team();

}  // namespace falconet
