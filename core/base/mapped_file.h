#pragma once

#include <string_view>

#include "falconet/core/base/files.h"

namespace falconet {

/// A read-only memory-mapped file. Pages are loaded on first access and never copied.
class MappedFile {
 public:
  /// `padding` bytes past the end of the file are also readable.
  explicit MappedFile(const Path& path, std::size_t padding = 1);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

 private:
  std::size_t size_;
  std::size_t mapped_size_;
  void* data_;
};

}  // namespace falconet
