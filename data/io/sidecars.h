// Sidecar files: the depth map, point cloud and mask that accompany an image of a grasp dataset,
// matched by name. A depth map is a PNG or a TIFF; a color TIFF is an image in its own right.
//
//   image         depth map                                           point cloud  mask
//   pcd0100r.png  pcd0100d.tiff                                       pcd0100.txt
//   NAME_RGB.png  NAME_perfect_depth, NAME_stereo_depth, NAME_depth                NAME_mask.png
//   NAME.png      NAME_depth, NAME.tiff                               NAME.pcd     NAME_mask.png
#pragma once

#include <optional>
#include <vector>

#include "falconet/core/base/files.h"

namespace falconet {

std::optional<Path> find_depth_sidecar(const Path& image);
std::optional<Path> find_cloud_sidecar(const Path& image);

/// True if `path` has the extension of an image, even in an unsupported format, so that reading it
/// reports an error.
bool may_be_image(const Path& path);

/// Removes the depth maps and masks of the other `images`, and returns their number.
std::size_t remove_sidecars(std::vector<Path>& images);

/// Lists the files in `directory` that may be images, excluding the sidecars of other images.
std::vector<Path> list_photos(const Path& directory);

}  // namespace falconet
