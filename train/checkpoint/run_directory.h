// The output directory of a training run.
#pragma once

#include <array>
#include <utility>

#include "falconet/core/base/files.h"

namespace falconet {

/// Names the files of a run, and holds an exclusive lock on the directory for the lifetime of the
/// object. The kernel releases the lock if the process is killed.
class RunDirectory {
 public:
  static constexpr const char* kConfig = "config.json";
  /// Replaces config.json in the directory of a cross-validation.
  static constexpr const char* kFoldsConfig = "folds-config.json";
  static constexpr const char* kLastModel = "last.safetensors";
  static constexpr const char* kSplitManifest = "split.json";

  /// Creates and locks the directory. Throws if it already contains the files of a run.
  static RunDirectory create(const Path& path);
  /// Locks the directory of an existing run, and removes partially written files.
  static RunDirectory reopen(const Path& path);

  static bool contains_run(const Path& path);
  /// Throws if create() would reject `path`. Does not modify the file system.
  static void require_available(const Path& path);

  RunDirectory(RunDirectory&& other) noexcept
      : path_(std::move(other.path_)),
        lock_descriptor_(std::exchange(other.lock_descriptor_, -1)) {}
  ~RunDirectory();

  const Path& path() const { return path_; }
  Path config() const { return path_ / kConfig; }
  Path split_manifest() const { return path_ / kSplitManifest; }
  Path metrics() const { return path_ / kMetrics; }
  Path checkpoint() const { return path_ / kCheckpoint; }
  Path best_model() const { return path_ / kBestModel; }
  Path last_model() const { return path_ / kLastModel; }
  Path report() const { return path_ / kReport; }
  /// An empty file that exists until the first checkpoint is complete. It distinguishes a crash
  /// during the first save from a checkpoint that was deleted.
  Path first_checkpoint_marker() const { return path_ / ".first-checkpoint-pending"; }
  Path folds_config() const { return path_ / kFoldsConfig; }
  Path folds() const { return path_ / kFolds; }

 private:
  static constexpr const char* kMetrics = "metrics.jsonl";
  static constexpr const char* kCheckpoint = "checkpoint.safetensors";
  static constexpr const char* kBestModel = "best.safetensors";
  static constexpr const char* kReport = "report.html";
  static constexpr const char* kFolds = "folds.json";
  static constexpr std::array kFiles{kConfig,     kSplitManifest, kMetrics,
                                     kCheckpoint, kBestModel,     kLastModel,
                                     kReport,     kFoldsConfig,   kFolds};

  explicit RunDirectory(Path path);

  Path path_;
  int lock_descriptor_;
};

}  // namespace falconet
