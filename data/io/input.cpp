#include "falconet/data/io/input.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <fstream>

#include "falconet/data/io/json/json.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

/// True if following `link` would list files twice or form a cycle: its target is inside `root`,
/// or contains one of the link's own ancestors.
bool is_redundant_link(const Path& link, const Path& root) {
  const auto canonicalize = [](const Path& path) {
    std::error_code ignored;
    return (std::filesystem::canonical(path, ignored) / "").string();
  };
  const std::string target = canonicalize(link);
  for (Path ancestor = link.parent_path(); ancestor.has_relative_path();
       ancestor = ancestor.parent_path()) {
    if (canonicalize(ancestor).starts_with(target)) return true;
  }
  return target.starts_with(canonicalize(root));
}

}  // namespace

void require_input_file(const Path& path) {
  const auto byte_count = static_cast<Index>(get_file_size(path));
  require(byte_count <= kMaxFileBytes, "{}: the file size of {} bytes exceeds the limit of {}",
          path.native(), byte_count, kMaxFileBytes);
}

std::string read_file_prefix(const Path& path, std::size_t max_bytes) {
  if (!is_file(path)) return "";
  std::string prefix(max_bytes, '\0');
  std::ifstream file(path, std::ios::binary);
  prefix.resize(file.read(prefix.data(), std::ssize(prefix)).gcount());
  return prefix;
}

std::string read_input(const Path& path) {
  require_input_file(path);
  return read_file(path);
}

std::string read_text_input(const Path& path) {
  std::string text = read_input(path);
  require(is_utf8(text) && !text.contains('\0'),
          "{}: the text is not UTF-8; save the file as UTF-8", path.native());
  return text;
}

bool is_file(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool is_directory_path(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

std::string get_lowercase_extension(const Path& path) {
  return to_lower(split_file_name(path.native()).extension);
}

bool has_extension(const Path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::contains(extensions, get_lowercase_extension(path));
}

FileNameParts split_file_name(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::size_t dot = name.rfind('.');
  const std::size_t stem_length = dot == 0 || dot == name.npos || name == ".." ? name.size() : dot;
  return {path.substr(0, path.size() - name.size()), name.substr(0, stem_length),
          name.substr(stem_length)};
}

Path normalize_path(Path path) {
  if (path.native().contains("./") || path.native().contains("//")) return path.lexically_normal();
  return path;
}

std::string get_directory_name(const Path& directory) {
  return std::filesystem::absolute(directory / "x").lexically_normal().parent_path().filename();
}

bool is_generated_image(const Path& path) {
  return path.native().ends_with(".pred.jpg") || path.native().ends_with(".sample.jpg");
}

DirectoryListing scan_directory(const Path& directory) {
  DirectoryListing listing;
  for (std::vector<Path> pending{directory}; !pending.empty();) {
    const Path current = std::move(pending.back());
    pending.pop_back();
    std::error_code error;
    for (std::filesystem::directory_iterator entry(current, error); !error && entry != end(entry);
         entry.increment(error)) {
      const Path& path = entry->path();
      const FileNameParts parts = split_file_name(path.native());
      if (parts.stem.starts_with('.') || parts.stem == "lost+found") continue;
      std::error_code status_error;
      if (entry->is_directory(status_error)) {
        if (!entry->is_symlink(status_error) || !is_redundant_link(path, directory)) {
          pending.push_back(path);
        }
      } else if (status_error && parts.extension.empty()) {  // A link to a missing directory.
        listing.unreadable_directories[path] = status_error.message();
      } else {
        listing.files.push_back(path);
      }
    }
    if (error) listing.unreadable_directories[current] = error.message();
  }
  std::ranges::sort(listing.files, {}, &Path::native);
  return listing;
}

std::vector<Path> list_files(const Path& directory,
                             std::initializer_list<std::string_view> extensions) {
  DirectoryListing listing = scan_directory(directory);
  if (!listing.unreadable_directories.empty()) {
    const auto& [path, cause] = *listing.unreadable_directories.begin();
    fail("{}: cannot list the directory: {}", path.string(), cause);
  }
  if (extensions.size() > 0) {
    std::erase_if(listing.files,
                  [&](const Path& file) { return !has_extension(file, extensions); });
  }
  return std::move(listing.files);
}

std::vector<Path> list_subdirectories(const Path& directory) {
  std::vector<Path> subdirectories;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error); !error && entry != end(entry);
       entry.increment(error)) {
    if (!entry->path().filename().native().starts_with('.') && is_directory_path(entry->path())) {
      subdirectories.push_back(entry->path());
    }
  }
  std::ranges::sort(subdirectories);
  return subdirectories;
}

std::string_view strip_byte_order_mark(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

std::string normalize_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kWhitespace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kWhitespace), text.size()));
  return text.substr(0, text.find_last_not_of(kWhitespace) + 1);
}

std::vector<TextLine> split_lines(std::string_view text) {
  text = strip_byte_order_mark(text);
  std::vector<TextLine> lines;
  for (Index line_number = 1; !text.empty(); ++line_number) {
    const std::size_t length =
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    const std::string_view line = trim(text.substr(0, length));
    if (!line.empty()) lines.push_back({line_number, line});
    text.remove_prefix(length);
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return lines;
}

std::vector<std::string_view> split_words(std::string_view line, std::string_view delimiters) {
  const auto is_delimiter = [&](char c) { return std::ranges::contains(delimiters, c); };
  std::vector<std::string_view> tokens;
  for (auto end = line.begin();;) {
    const auto start = std::find_if_not(end, line.end(), is_delimiter);
    if (start == line.end()) return tokens;
    end = std::find_if(start, line.end(), is_delimiter);
    tokens.emplace_back(start, end);
  }
}

std::string truncate_text(std::string_view text, std::size_t max_length) {
  return std::string(text.substr(0, max_length)) + (text.size() > max_length ? "..." : "");
}

double parse_number_or_nan(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? value : NAN;
}

double parse_number(std::string_view text, std::string_view name) {
  text = trim(text);
  const double value = parse_number_or_nan(text);
  require(std::isfinite(value), "{} is \"{}\", which is not a number", name, truncate_text(text));
  return value;
}

double validate_coordinate(double value, std::string_view name) {
  require(std::abs(value) <= kMaxCoordinate,
          "{} has the coordinate {}, which exceeds the limit of {}", name, value, kMaxCoordinate);
  return value;
}

std::string get_error_cause(const Error& error, const Path& path) {
  const std::string message = error.what();
  const std::string prefix = path.string() + ": ";
  return message.starts_with(prefix) ? message.substr(prefix.size()) : message;
}

}  // namespace falconet
