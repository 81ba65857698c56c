// The splits of a YOLO dataset: directories, images, and text files that list images.
#pragma once

#include "falconet/data/formats/yolo/yolo_config.h"

namespace falconet {

/// A path that a data.yaml or an obj.data assigns to a split.
struct SplitEntry {
  std::string key;  ///< Such as "train" or "valid".
  std::string name;
};

/// resolve_path() in the first of `roots` where it succeeds.
std::optional<Path> resolve_in_roots(std::span<const Path> roots, const std::string& name);

/// Adds the images of the `entries` of `config_file` to config.split_lists.
void add_split_entries(const Source& source, const Path& config_file,
                       std::span<const SplitEntry> entries, std::span<const Path> roots,
                       YoloConfig& config);

/// Reads the lists, such as train.txt, of the splits that `config` does not have yet.
void add_undeclared_lists(const Source& source, YoloConfig& config);

}  // namespace falconet
