#include "falconet/data/io/sidecars.h"

#include <cctype>
#include <functional>
#include <set>

#include "falconet/data/io/image.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/tiff.h"

namespace falconet {
namespace {

/// The candidate paths of an image's sidecars, without extensions.
struct SidecarStems {
  std::vector<std::string> depth;  ///< In order of preference.
  std::string mask;
  std::optional<std::string> cornell_cloud;
};

SidecarStems get_sidecar_stems(const Path& image) {
  const std::string stem = strip_extension(image);
  if (stem.ends_with("_RGB") || stem.ends_with("_rgb")) {
    const std::string prefix = stem.substr(0, stem.size() - 3);
    return {{prefix + "perfect_depth", prefix + "stereo_depth", prefix + "depth", stem + "_depth"},
            prefix + "mask"};
  }
  SidecarStems stems{{stem + "_depth"}, stem + "_mask"};
  // Cornell's suffix "r" follows a number, so "cad" is not the depth map of "car".
  if (stem.size() > 1 && stem.ends_with('r') &&
      std::isalpha(static_cast<unsigned char>(stem[stem.size() - 2])) == 0) {
    stems.cornell_cloud = stem.substr(0, stem.size() - 1);
    stems.depth.insert(stems.depth.begin(), *stems.cornell_cloud + "d");
  }
  return stems;
}

std::optional<Path> find_file(const std::string& stem,
                              std::initializer_list<const char*> extensions) {
  for (const char* extension : extensions) {
    if (is_file(stem + extension)) return stem + extension;
  }
  return std::nullopt;
}

std::optional<Path> find_depth_tiff(const std::string& stem) {
  const std::optional<Path> tiff = find_file(stem, {".tiff", ".tif", ".TIFF", ".TIF"});
  return tiff && !is_color_tiff(*tiff) ? tiff : std::nullopt;
}

}  // namespace

std::optional<Path> find_depth_sidecar(const Path& image) {
  for (const std::string& stem : get_sidecar_stems(image).depth) {
    if (auto tiff = find_depth_tiff(stem)) return tiff;
    if (auto png = find_file(stem, {".png", ".PNG"})) return png;
  }
  return has_tiff_extension(image) ? std::nullopt : find_depth_tiff(strip_extension(image));
}

std::optional<Path> find_cloud_sidecar(const Path& image) {
  if (const std::optional<std::string> stem = get_sidecar_stems(image).cornell_cloud) {
    if (auto cloud = find_file(*stem, {".txt", ".pcd", ".TXT", ".PCD"})) return cloud;
  }
  return find_file(strip_extension(image), {".pcd", ".PCD"});
}

bool may_be_image(const Path& path) {
  return has_image_extension(path) || has_unsupported_image_extension(path) ||
         has_tiff_extension(path);
}

std::size_t remove_sidecars(std::vector<Path>& images) {
  std::set<std::string> png_stems;
  std::set<std::string> tiff_stems;
  for (const Path& image : images) {
    const SidecarStems stems = get_sidecar_stems(image);
    png_stems.insert_range(stems.depth);
    png_stems.insert(stems.mask);
    tiff_stems.insert_range(stems.depth);
    if (!has_tiff_extension(image)) tiff_stems.insert(strip_extension(image));
  }
  return std::erase_if(images, [&](const Path& image) {
    const std::string stem = strip_extension(image);
    if (has_tiff_extension(image)) return tiff_stems.contains(stem) && !is_color_tiff(image);
    return has_extension(image, {".png"}) && png_stems.contains(stem);
  });
}

std::vector<Path> list_photos(const Path& directory) {
  std::vector<Path> images = list_files(directory);
  std::erase_if(images, std::not_fn(may_be_image));
  remove_sidecars(images);
  return images;
}

}  // namespace falconet
