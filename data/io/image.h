// RGB images, and their files. The format of a file is recognized by its content.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "falconet/core/base/files.h"
#include "falconet/core/structures/decode_options.h"
#include "falconet/core/structures/geometry.h"

namespace falconet {

struct Image {
  ImageSize size;
  std::vector<std::uint8_t> rgb;  ///< [height, width, 3]
};

/// Throws unless `image.rgb` has height x width x 3 bytes. The message starts with `context`.
void require_complete(const Image& image, std::string_view context);

/// Decodes to 8-bit RGB at full size and applies the EXIF orientation. To predict, pass the model's
/// Preprocessing::decoding. Throws Error if the file is corrupt, and std::bad_alloc if memory is
/// exhausted.
Image read_image(const Path& path, const DecodeOptions& options = {});

/// Locates an image that was decoded at a reduced scale: its point p is origin + factor * p in the
/// original image.
struct Reduction {
  ImageSize original_size;
  int factor = 1;
  Point origin;
};

struct ReducedImage {
  Image image;
  std::optional<Reduction> reduction;  ///< nullopt if `image` has its original size.
};

/// As read_image, but with options.reduce_jpeg a JPEG is decoded at the smallest of 1/8, 1/4, 1/2
/// and 1 times its size that is at least `min_scale`.
ReducedImage read_reduced_image(const Path& path, const DecodeOptions& options, double min_scale);

/// The size that read_image would return, without decoding. Rejects empty, truncated and oversized
/// files, as read_image does.
ImageSize read_image_size(const Path& path);

/// Encodes as JPEG if `jpeg_quality` is set, and otherwise as PNG.
std::string encode_image(const Image& image, std::optional<int> jpeg_quality);

/// Writes JPEG or PNG, according to the extension of `path`.
void write_image(const Path& path, const Image& image);

/// True for the extensions of JPEG, PNG, TIFF, WebP and BMP files, ignoring case.
bool has_image_extension(const Path& path);

/// True for the image formats that have no decoder here, such as AVIF and HEIC.
bool has_unsupported_image_extension(const Path& path);

/// Lists image files recursively, sorted by path. Hidden files and directories are skipped.
std::vector<Path> list_images(const Path& directory);

}  // namespace falconet
