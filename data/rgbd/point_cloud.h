// ASCII PCD files, as in the Cornell dataset: a header, then one row of numbers per point.
#pragma once

#include "falconet/data/rgbd/depth.h"

namespace falconet {

/// A point cloud aligned to the pixels of its image. Pixels without a point are NaN.
struct PointCloud {
  DepthMap depth;     ///< The distance from the cloud's origin, in meters.
  ScalarImage color;  ///< The `rgb` field, as a scalar.
};

/// Requires the fields x, y and z in millimeters, rgb, and index = row * image width + column.
PointCloud parse_point_cloud(std::string_view text, ImageSize image_size);
PointCloud read_point_cloud(const Path& path, ImageSize image_size);

/// Throws unless the file has a supported PCD header. Does not read the points.
void check_point_cloud_header(const Path& path);

}  // namespace falconet
