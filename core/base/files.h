// Whole-file reading and writing, with errors that name the file.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace falconet {

using Path = std::filesystem::path;

/// The file size in bytes.
std::size_t get_file_size(const Path& path);

std::string read_file(const Path& path);

/// Atomic write: writes a temporary file next to `path`, then renames it, so a reader never sees a
/// partial file.
void write_file(const Path& path, std::string_view bytes);
void write_file(const Path& path, std::span<const std::string_view> chunks);

/// Creates the directory `path` and its parents, unless they exist.
void create_folder(const Path& path);

}  // namespace falconet
