// The conventional directory names of datasets, such as `images`, `labels` and `masks`.
#pragma once

#include <string>
#include <string_view>

namespace falconet {

enum class DirectoryKind { unknown, images, masks, labels };

DirectoryKind classify_directory(std::string_view name);

/// The part of `name` that distinguishes a subset of the data, in lowercase: "day" for both
/// `day_images` and `day_labels`, and "" for `images`, `labels` and `data`.
std::string get_subset_name(std::string_view name);

}  // namespace falconet
