#include "falconet/data/rgbd/scene.h"

#include <algorithm>

#include "falconet/data/io/input.h"
#include "falconet/data/io/sidecars.h"
#include "falconet/data/rgbd/point_cloud.h"
#include "falconet/data/transforms/image_transform.h"

namespace falconet {
namespace {

void require_depth(const std::optional<DepthMap>& depth, ImageSize image_size) {
  require(depth.has_value(),
          "depth is required, but the image has none; add the sidecar file NAME_depth.png or "
          "NAME.tiff, or pass --depth FILE");
  try {
    require_valid_depth(*depth, image_size);
  } catch (const Error& error) {
    fail("{}; pass --depth FILE with a depth map aligned to the image", error.what());
  }
}

std::optional<DepthMap> try_load_depth(const ImageRecord& record) {
  if (record.depth) return *record.depth;
  if (record.depth_path) return read_depth(*record.depth_path);
  if (record.cloud_path) return read_point_cloud(*record.cloud_path, record.size).depth;
  return std::nullopt;
}

std::string get_display_name(const ImageRecord& record) {
  return record.path.empty() ? record.file_name : record.path.string();
}

/// Every `max_zoom` up to this value selects the same reduction, so that training with scale jitter
/// and inference decode the same pixels.
constexpr double kMinDecodeZoom = 1.5;

Scene load_rgb_scene(const ImageRecord& record, const Preprocessing& preprocessing,
                     double max_zoom) {
  if (record.pixels) return {load_image(record)};
  // Depth and point clouds are aligned to the full-size image. A record without a size has a file
  // whose header could not be read, and decoding reports the cause.
  const bool needs_full_size =
      preprocessing.needs_depth() || preprocessing.needs_cloud() || record.size == ImageSize{};
  const double min_scale = needs_full_size
                               ? 1
                               : std::max(max_zoom, kMinDecodeZoom) *
                                     compute_resize_transform(record.size, preprocessing).scale();
  auto [image, reduction] = read_reduced_image(record.path, preprocessing.decoding, min_scale);
  Scene scene{.image = std::move(image), .reduction = reduction};
  require_record_size(record, scene.original_size());
  return scene;
}

}  // namespace

ImageRecord make_image_record(const Path& image_path, const std::optional<Path>& depth_override) {
  ImageRecord record{.file_name = image_path.filename(),
                     .path = image_path,
                     .size = read_image_size(image_path),
                     .cloud_path = find_cloud_sidecar(image_path)};
  const std::string extension = get_lowercase_extension(depth_override.value_or(""));
  if (extension == ".txt" || extension == ".pcd") {
    record.cloud_path = depth_override;
  } else {
    record.depth_path = depth_override ? depth_override : find_depth_sidecar(image_path);
  }
  return record;
}

Scene load_scene(const ImageRecord& record, const Preprocessing& preprocessing, double max_zoom) {
  Scene scene = load_rgb_scene(record, preprocessing, max_zoom);
  if (preprocessing.needs_cloud() && record.cloud_path) {
    PointCloud cloud = read_point_cloud(*record.cloud_path, record.size);
    scene.cloud_color = std::move(cloud.color);
    if (!record.depth && !record.depth_path) scene.depth = std::move(cloud.depth);
  }
  if (preprocessing.needs_depth() && !scene.depth) scene.depth = try_load_depth(record);
  with_error_context(get_display_name(record), [&] { require_streams(scene, preprocessing); });
  return scene;
}

DepthMap load_depth(const ImageRecord& record) {
  std::optional<DepthMap> depth = try_load_depth(record);
  with_error_context(get_display_name(record), [&] { require_depth(depth, record.size); });
  return std::move(*depth);
}

void require_streams(const Scene& scene, const Preprocessing& preprocessing) {
  if (preprocessing.needs_depth()) require_depth(scene.depth, scene.image.size);
  if (!preprocessing.needs_cloud()) return;
  require(scene.cloud_color.has_value(),
          "a point cloud is required, but the image has none; add the sidecar file NAME.pcd, or "
          "pass --depth FILE");
  require_size(*scene.cloud_color, scene.image.size, "the point cloud");
}

}  // namespace falconet
