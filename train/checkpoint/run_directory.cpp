#include "falconet/train/checkpoint/run_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "falconet/core/base/error.h"

namespace falconet {
namespace {

bool path_exists(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

int acquire_lock(const Path& directory) {
  const int descriptor = open((directory / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0)
    fail("{}: cannot write to this directory: {}", directory.string(), std::strerror(errno));
  // Any other errno means that the file system does not support locks, as on some clusters.
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return descriptor;
  close(descriptor);
  fail("{}: another process is training in this directory", directory.string());
}

}  // namespace

RunDirectory::RunDirectory(Path path)
    : path_(std::move(path)), lock_descriptor_(acquire_lock(path_)) {}

RunDirectory::~RunDirectory() {
  if (lock_descriptor_ >= 0) close(lock_descriptor_);
}

bool RunDirectory::contains_run(const Path& path) {
  return std::ranges::any_of(kFiles, [&](const char* name) { return path_exists(path / name); });
}

void RunDirectory::require_available(const Path& path) {
  require(!path.empty(), "the path of the run directory is empty");
  require(!contains_run(path),
          "{}: this directory already contains a run; choose another --out, or give --resume",
          path.string());
  Path ancestor = std::filesystem::absolute(path);
  while (!path_exists(ancestor) && ancestor.has_relative_path()) ancestor = ancestor.parent_path();
  if (access((ancestor / ".").c_str(), W_OK | X_OK) != 0)
    fail("{}: cannot write to {}: {}", path.string(), ancestor.string(), std::strerror(errno));
}

RunDirectory RunDirectory::create(const Path& path) {
  require_available(path);
  create_folder(path);
  RunDirectory directory(path);
  require_available(path);  // Another process may have written a run before the lock.
  return directory;
}

RunDirectory RunDirectory::reopen(const Path& path) {
  RunDirectory directory(path);
  for (const char* name : kFiles) {
    std::error_code ignored;
    std::filesystem::remove((path / name).concat(".partial"), ignored);
  }
  return directory;
}

}  // namespace falconet
