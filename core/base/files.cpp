#include "falconet/core/base/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "falconet/core/base/error.h"

namespace falconet {
namespace {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

bool write_to_disk(const Path& path, std::span<const std::string_view> chunks) {
  const File file(std::fopen(path.c_str(), "wb"));
  if (!file) return false;
  for (const std::string_view chunk : chunks) {
    if (chunk.empty()) continue;
    if (std::fwrite(chunk.data(), 1, chunk.size(), file.get()) != chunk.size()) return false;
  }
  return std::fflush(file.get()) == 0 && fdatasync(fileno(file.get())) == 0;
}

}  // namespace

std::size_t get_file_size(const Path& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  require(!error, "{}: cannot read: {}", path.string(), error.message());
  return size;
}

std::string read_file(const Path& path) {
  const std::size_t size = get_file_size(path);
  std::string bytes(size, '\0');
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file || std::fread(bytes.data(), 1, size, file.get()) != size) {
    fail("{}: cannot read: {}", path.string(), std::strerror(errno));
  }
  return bytes;
}

void write_file(const Path& path, std::string_view bytes) { write_file(path, {&bytes, 1}); }

void write_file(const Path& path, std::span<const std::string_view> chunks) {
  const Path temporary_path = path.string() + ".partial";
  if (write_to_disk(temporary_path, chunks) &&
      std::rename(temporary_path.c_str(), path.c_str()) == 0)
    return;
  const std::string cause = std::strerror(errno);
  std::remove(temporary_path.c_str());
  fail("{}: cannot write: {}", path.string(), cause);
}

void create_folder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  require(!error, "{}: cannot create the directory: {}", path.string(), error.message());
}

}  // namespace falconet
