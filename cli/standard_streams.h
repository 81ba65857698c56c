// The filter through which all output of the program passes.
#pragma once

#include <string_view>

namespace falconet::cli {

/// Replaces stdout and stderr with streams that escape control characters other than the newline,
/// because file and class names come from the user's data. Writing to them never fails, so a closed
/// terminal or pipe does not interrupt a command.
void install_stream_filters();

/// Writes `text` to standard error without escaping it or allocating memory.
void write_unfiltered_error(std::string_view text);

/// Throws if any write to standard output has failed.
void require_output_written();

}  // namespace falconet::cli
