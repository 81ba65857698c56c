// split.json: the training and validation images of a run, with checksums to detect changes.
#pragma once

#include "falconet/data/datasets/folds.h"

namespace falconet {

/// Returns the JSON text: the class names, each image's file name with a checksum of its
/// annotations and files, and the names of the unreadable image files that reading the dataset
/// skipped. The result does not depend on the dataset's directory.
std::string make_split_manifest(const Splits& data);

/// Returns `manifest` with `file_names` among the images that failed to decode during the run. They
/// may be repaired or removed before the run resumes.
std::string add_corrupt_images(std::string_view manifest, std::span<const std::string> file_names);

/// Returns `data` in the order that `manifest` records and, if `data.held_out`, with its partition.
/// An image that the run skipped from the start is left out, even if it has been repaired.
Splits restore_split(Splits data, std::string_view manifest);

/// Describes the first difference of `data` from `manifest`, other than in skipped or corrupt
/// images. Returns nothing if there is none. `data` must be a result of restore_split().
std::optional<std::string> find_manifest_difference(std::string_view manifest, const Splits& data);

}  // namespace falconet
