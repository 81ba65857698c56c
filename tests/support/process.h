// A child process, for tests that signal or kill one.
#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <thread>

#include "falconet/core/base/error.h"

namespace falconet::testing {

class Process {
 public:
  static constexpr int kKilled = -1;

  /// Runs a shell command. Signals reach the program only if the command uses `exec`.
  explicit Process(std::string command) {
    std::string shell = "/bin/sh";
    std::string flag = "-c";
    const std::array<char*, 4> argv{shell.data(), flag.data(), command.data(), nullptr};
    require(posix_spawn(&pid_, shell.c_str(), nullptr, nullptr, argv.data(), environ) == 0,
            "cannot start {}", command);
  }
  ~Process() {
    signal(SIGTERM);
    wait();
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void signal(int signal_number) {
    if (is_running()) kill(pid_, signal_number);
  }

  bool is_running() { return !reap(WNOHANG); }

  /// Returns the exit status, or kKilled if a signal terminated the process.
  int wait() {
    while (!reap(0)) continue;
    return *status_;
  }

  /// Polls `condition`. Returns false if the process exits before it is true.
  template <class Condition>
  bool wait_until(const Condition& condition) {
    for (; is_running(); std::this_thread::sleep_for(std::chrono::microseconds(100))) {
      if (condition()) return true;
    }
    return false;
  }

 private:
  bool reap(int options) {
    int status = 0;
    if (!status_ && waitpid(pid_, &status, options) == pid_)
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : kKilled;
    return status_.has_value();
  }

  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace falconet::testing
