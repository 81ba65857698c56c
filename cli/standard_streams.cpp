#include "standard_streams.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "falconet/core/base/error.h"
#include "falconet/core/base/text.h"

namespace falconet::cli {
namespace {

struct StreamTarget {
  int descriptor;
  int error_number = 0;  ///< The errno of the last failed write, or 0.

  void write_bytes(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = write(descriptor, bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) {
        error_number = errno;
        return;
      }
      bytes.remove_prefix(count);
    }
  }
};

StreamTarget standard_output{STDOUT_FILENO};
StreamTarget standard_error{STDERR_FILENO};

std::FILE* open_filtered_stream(StreamTarget& target) {
  const auto write_escaped = [](void* cookie, const char* data, size_t size) {
    static_cast<StreamTarget*>(cookie)->write_bytes(escape_control_characters({data, size}, "\n"));
    return static_cast<ssize_t>(size);
  };
  std::FILE* stream = fopencookie(&target, "w", {.write = write_escaped});
  require(stream != nullptr, "cannot open a standard stream: {}", std::strerror(errno));
  std::setvbuf(stream, nullptr, _IONBF, 0);  // A buffer could split a UTF-8 sequence.
  return stream;
}

}  // namespace

void install_stream_filters() {
  // With these ignored, a closed pipe or a file size limit is a write error.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  // A closed standard descriptor would be reused for the next file, which would receive the output.
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  stdout = open_filtered_stream(standard_output);
  stderr = open_filtered_stream(standard_error);
}

void write_unfiltered_error(std::string_view text) { standard_error.write_bytes(text); }

void require_output_written() {
  require(standard_output.error_number == 0, "cannot write to standard output: {}",
          std::strerror(standard_output.error_number));
}

}  // namespace falconet::cli
