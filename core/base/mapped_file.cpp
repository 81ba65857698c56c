#include "falconet/core/base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <new>

#include "falconet/core/base/error.h"

namespace falconet {

// The file is mapped over the start of an anonymous mapping, whose remainder is the padding.
MappedFile::MappedFile(const Path& path, std::size_t padding)
    : size_(get_file_size(path)),
      mapped_size_(size_ + padding),
      data_(mmap(nullptr, mapped_size_, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  if (data_ == MAP_FAILED) throw std::bad_alloc();
  if (size_ == 0) return;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool mapped = descriptor >= 0 && mmap(data_, size_, PROT_READ, MAP_PRIVATE | MAP_FIXED,
                                              descriptor, 0) != MAP_FAILED;
  const int error_number = errno;
  if (descriptor >= 0) close(descriptor);
  if (mapped) return;
  munmap(data_, mapped_size_);
  fail("{}: cannot read: {}", path.native(), std::strerror(error_number));
}

MappedFile::~MappedFile() { munmap(data_, mapped_size_); }

}  // namespace falconet
