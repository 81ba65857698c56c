// Reads an image's format, size and orientation without decoding its pixels.
#pragma once

#include <string_view>

#include "falconet/core/structures/geometry.h"

namespace falconet {

enum class ImageFormat { jpeg, png, bmp, tiff, webp };

/// An EXIF orientation, as the operations to apply to the stored pixels, in this order.
struct Orientation {
  bool flip_x = false;
  bool flip_y = false;
  bool transpose = false;

  /// `code` is the value of the Orientation tag of EXIF and TIFF, from 1 to 8.
  static Orientation from_code(int code);
  /// `exif` is a TIFF directory, with or without the prefix "Exif\0\0". It may be empty.
  static Orientation from_exif(std::string_view exif);

  bool operator==(const Orientation&) const = default;
};

inline constexpr std::string_view kExifSignature("Exif\0\0", 6);

struct ImageHeader {
  ImageFormat format = ImageFormat::png;
  ImageSize stored_size;
  Orientation orientation;

  ImageSize oriented_size() const {
    return orientation.transpose ? ImageSize{stored_size.height, stored_size.width} : stored_size;
  }
};

/// Recognizes the format by its signature. Throws unless `bytes` is a complete image file within
/// the size limits.
ImageHeader parse_image_header(std::string_view bytes);

/// Throws, stating the size of the file `bytes`, unless `is_complete`.
void require_not_truncated(bool is_complete, std::string_view bytes);

}  // namespace falconet
