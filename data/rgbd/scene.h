// The pixel-aligned sensor data of one view: RGB, depth and point cloud color.
#pragma once

#include <optional>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

struct Scene {
  Image image;
  std::optional<DepthMap> depth;
  std::optional<ScalarImage> cloud_color;
  std::optional<Reduction> reduction;  ///< Set if `image` was decoded at a reduced scale.

  /// The size to which annotations and predictions refer.
  ImageSize original_size() const { return reduction ? reduction->original_size : image.size; }
};

/// The record of an image file without annotations, with its depth and point cloud sidecar files.
/// `depth_override`, the path of a depth map or a point cloud, replaces the sidecar of that kind.
ImageRecord make_image_record(const Path& image_path, const std::optional<Path>& depth_override);

/// Loads the image, and the depth and point cloud only if preprocessing.streams needs them. A large
/// JPEG may be reduced. `max_zoom` is the largest multiple of the input size at which it is used.
Scene load_scene(const ImageRecord& record, const Preprocessing& preprocessing,
                 double max_zoom = 1);

/// Loads the record's depth map, or else the depth of its point cloud. Does not fill holes.
DepthMap load_depth(const ImageRecord& record);

/// Throws, naming the missing input, unless `scene` has the data that preprocessing.streams needs.
void require_streams(const Scene& scene, const Preprocessing& preprocessing);

}  // namespace falconet
