// File, text and number parsing utilities for the readers of user files.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "falconet/core/base/error.h"
#include "falconet/core/base/files.h"
#include "falconet/core/base/index.h"
#include "falconet/core/base/text.h"

namespace falconet {

/// Throws unless the file exists and has at most kMaxFileBytes.
void require_input_file(const Path& path);

/// The first `max_bytes` of the file, or fewer. Empty if the file cannot be read.
std::string read_file_prefix(const Path& path, std::size_t max_bytes);

/// Reads a whole file. Throws if it exceeds kMaxFileBytes.
std::string read_input(const Path& path);

/// read_input() for text. Throws if the file is not UTF-8.
std::string read_text_input(const Path& path);

// These two return false, and do not throw, if `path` is inaccessible.
bool is_file(const Path& path);
bool is_directory_path(const Path& path);

std::string get_lowercase_extension(const Path& path);
inline std::string strip_extension(Path path) { return path.replace_extension(); }

/// Ignores the case of `path`. `extensions` are in lowercase and include the dot.
bool has_extension(const Path& path, std::initializer_list<std::string_view> extensions);

/// The parts of a path. They are views, so splitting allocates nothing, unlike Path's functions.
struct FileNameParts {
  std::string_view directory;  ///< Empty, or ending in a slash.
  std::string_view stem;
  std::string_view extension;  ///< Empty, or starting with a dot.
};

FileNameParts split_file_name(std::string_view path);

/// Path::lexically_normal() of a file's path, but fast if that is normal already.
Path normalize_path(Path path);

/// The last component of the absolute path of `directory`, which may be "." or "a/..".
std::string get_directory_name(const Path& directory);

/// True for the visualizations that Falconet writes: NAME.pred.jpg and NAME.sample.jpg.
bool is_generated_image(const Path& path);

struct DirectoryListing {
  std::vector<Path> files;                             ///< Sorted by path.
  std::map<Path, std::string> unreadable_directories;  ///< With the cause.
};

/// Lists files recursively. Hidden entries are skipped, and symbolic links to directories are
/// followed.
DirectoryListing scan_directory(const Path& directory);

/// The files of scan_directory(), filtered by `extensions` unless that is empty. Throws if any
/// directory is unreadable.
std::vector<Path> list_files(const Path& directory,
                             std::initializer_list<std::string_view> extensions = {});

/// The immediate subdirectories that are not hidden, sorted. Empty if `directory` is unreadable.
std::vector<Path> list_subdirectories(const Path& directory);

std::string_view strip_byte_order_mark(std::string_view text);

/// Replaces each backslash with a forward slash.
std::string normalize_slashes(std::string path);

std::string_view trim(std::string_view text);

struct TextLine {
  Index number = 0;       ///< 1-based.
  std::string_view text;  ///< Without leading or trailing whitespace.
};

/// The nonblank lines of `text`, which may end in LF, CRLF or CR. A byte order mark is skipped.
std::vector<TextLine> split_lines(std::string_view text);

/// Splits `line` into nonempty tokens at any of the `delimiters`.
std::vector<std::string_view> split_words(std::string_view line,
                                          std::string_view delimiters = " \t,;");

/// Shortens `text` to `max_length` bytes plus an ellipsis, for quoting in a message.
std::string truncate_text(std::string_view text, std::size_t max_length = 60);

/// Returns NaN unless all of `text` is a decimal number.
double parse_number_or_nan(std::string_view text);

/// Parses a finite decimal number. Error messages start with `name`.
double parse_number(std::string_view text, std::string_view name);

/// Returns `value`. Throws, naming `name`, if it is NaN or its magnitude exceeds kMaxCoordinate.
double validate_coordinate(double value, std::string_view name);

/// Calls `action`, and rethrows an Error with the prefix "context: ".
template <class Action>
auto with_error_context(std::string_view context, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail("{}: {}", context, error.what());
  }
}

/// The message of `error` without the prefix "path: ".
std::string get_error_cause(const Error& error, const Path& path);

}  // namespace falconet
