// Identifies the format of a label file from its name and its first bytes.
#pragma once

#include <map>

#include "falconet/data/formats/source.h"

namespace falconet {

/// A value of `--format`, or the name of a known format that has no reader, such as "NDJSON".
/// Empty if `file` is not a label file.
std::string_view identify_label_file(const Path& file);

/// The source's files that have one of `extensions` and are in the format `format_name`.
std::vector<Path> find_label_files(const Source& source, std::string_view format_name,
                                   std::initializer_list<std::string_view> extensions);

/// The first label file of each format in the source. Of the files that annotate one image each,
/// only a sample per directory is opened.
std::map<std::string_view, Path> detect_formats(const Source& source);

}  // namespace falconet
