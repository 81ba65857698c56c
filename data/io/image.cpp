#include "falconet/data/io/image.h"

#include <stb_image_write.h>

#include <algorithm>
#include <functional>

#include "falconet/core/base/index.h"
#include "falconet/core/base/mapped_file.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/jpeg.h"
#include "falconet/data/io/rgb_conversion.h"

namespace falconet {
namespace {

constexpr int kJpegQuality = 92;

/// A reduced size is rounded up, so the last stored row and column may extend past the image. A
/// flip moves that excess to the top or the left.
Point compute_reduced_origin(const ImageHeader& header, int factor) {
  const auto get_offset = [&](bool is_flipped, Index length) {
    return is_flipped ? static_cast<double>(length - round_up(length, factor)) : 0.0;
  };
  const double x = get_offset(header.orientation.flip_x, header.stored_size.width);
  const double y = get_offset(header.orientation.flip_y, header.stored_size.height);
  return header.orientation.transpose ? Point{y, x} : Point{x, y};
}

ReducedImage decode_image(std::string_view bytes, const DecodeOptions& options, double min_scale) {
  const ImageHeader header = parse_image_header(bytes);
  int factor = options.reduce_jpeg && header.format == ImageFormat::jpeg ? kMaxJpegReduction : 1;
  while (factor > 1 && factor * min_scale > 1) factor /= 2;
  ReducedImage result{convert_to_rgb(decode_raster(bytes, header, factor), options)};
  if (factor > 1) {
    result.reduction = {header.oriented_size(), factor, compute_reduced_origin(header, factor)};
  }
  return result;
}

}  // namespace

void require_complete(const Image& image, std::string_view context) {
  const auto [width, height] = image.size;
  require(width > 0 && height > 0 && std::ssize(image.rgb) == Index{3} * width * height,
          "{}: {} bytes are not a {} x {} image with 3 channels", context, image.rgb.size(), width,
          height);
}

Image read_image(const Path& path, const DecodeOptions& options) {
  return read_reduced_image(path, options, 1).image;
}

ReducedImage read_reduced_image(const Path& path, const DecodeOptions& options, double min_scale) {
  const std::string bytes = read_input(path);
  return with_error_context(path.string(), [&] { return decode_image(bytes, options, min_scale); });
}

ImageSize read_image_size(const Path& path) {
  require_input_file(path);
  const MappedFile file(path);
  return with_error_context(path.string(),
                            [&] { return parse_image_header(file.bytes()).oriented_size(); });
}

std::string encode_image(const Image& image, std::optional<int> jpeg_quality) {
  const auto [width, height] = image.size;
  std::string encoded;
  const auto append_bytes = [](void* output, void* bytes, int count) {
    static_cast<std::string*>(output)->append(static_cast<const char*>(bytes), count);
  };
  const std::uint8_t* rgb = image.rgb.data();
  const int status =
      jpeg_quality
          ? stbi_write_jpg_to_func(append_bytes, &encoded, width, height, 3, rgb, *jpeg_quality)
          : stbi_write_png_to_func(append_bytes, &encoded, width, height, 3, rgb, 3 * width);
  require(status != 0, "cannot encode a {} x {} image", width, height);
  return encoded;
}

void write_image(const Path& path, const Image& image) {
  require_complete(image, path.string());
  const bool is_jpeg = has_extension(path, {".jpg", ".jpeg"});
  require(is_jpeg || has_extension(path, {".png"}),
          "{}: the image file name must end in .jpg or .png", path.string());
  write_file(path, with_error_context(path.string(), [&] {
               return encode_image(image, is_jpeg ? std::optional(kJpegQuality) : std::nullopt);
             }));
}

bool has_image_extension(const Path& path) {
  return has_extension(
      path, {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp"});
}

bool has_unsupported_image_extension(const Path& path) {
  return has_extension(path, {".avif", ".gif", ".heic", ".heif", ".jxl"});
}

std::vector<Path> list_images(const Path& directory) {
  std::vector<Path> files = list_files(directory);
  std::erase_if(files, std::not_fn(has_image_extension));
  return files;
}

}  // namespace falconet
