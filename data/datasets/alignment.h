// Aligns the labels that were drawn before an image was resized, or on its stored pixels by a tool
// that ignores the EXIF orientation. The evidence is the image size that the label file states.
#pragma once

#include <span>

#include "falconet/data/datasets/dataset.h"
#include "falconet/data/io/image_header.h"

namespace falconet {

enum class UnusableImages { skip, keep };

/// Sets each image's size from its header and transforms its labels to that size, with a warning.
/// If the transform cannot be inferred and `policy` is skip, the size becomes 0 x 0, and the caller
/// must drop the image. `headers` has one entry per image; an image without one is unchanged.
void align_labels(Dataset& dataset, std::span<const std::optional<ImageHeader>> headers,
                  UnusableImages policy);

}  // namespace falconet
