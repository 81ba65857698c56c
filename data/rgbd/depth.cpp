#include "falconet/data/rgbd/depth.h"

#include <algorithm>

#include "falconet/data/io/input.h"
#include "falconet/data/io/png_bmp.h"
#include "falconet/data/io/tiff.h"

namespace falconet {
namespace {

DepthMap convert_to_depth(const Raster& raster) {
  require(raster.color_channel_count() == 1 && raster.palette.empty(),
          "the image has colors, but a depth map must be grayscale");
  DepthMap depth{raster.size, std::vector<float>(raster.pixel_count())};
  const auto copy_gray_channel = [&](const auto& samples) {
    for (Index i = 0; i < raster.pixel_count(); ++i) {
      depth.values[i] = samples[i * raster.channel_count];
    }
  };
  std::visit(copy_gray_channel, raster.samples);
  return depth;
}

}  // namespace

DepthMap read_depth(const Path& path) {
  const std::string bytes = read_input(path);
  return with_error_context(path.string(), [&] {
    if (has_tiff_extension(path)) return convert_to_depth(decode_tiff(bytes));
    const ImageHeader header = parse_image_header(bytes);
    require(header.format == ImageFormat::png, "depth must be a TIFF or a PNG file");
    return convert_to_depth(decode_png_or_bmp(bytes, header));
  });
}

void require_size(const ScalarImage& image, ImageSize expected_size, std::string_view name) {
  require(image.size == expected_size, "{} is {} x {}, but the image is {} x {}", name,
          image.size.width, image.size.height, expected_size.width, expected_size.height);
  const auto [width, height] = expected_size;
  require(width > 0 && std::ssize(image.values) == Index{width} * height,
          "{} has {} values for {} x {} pixels", name, image.values.size(), width, height);
}

void require_valid_depth(const DepthMap& depth, ImageSize image_size) {
  require_size(depth, image_size, "the depth map");
  require(!std::ranges::all_of(depth.values, is_hole), "the depth map has no valid measurements");
}

}  // namespace falconet
