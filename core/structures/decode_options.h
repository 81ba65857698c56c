#pragma once

namespace falconet {

/// How an image file becomes 8-bit RGB. Models of format version 1 have every option off.
struct DecodeOptions {
  /// Decode a JPEG at 1/2, 1/4 or 1/8 scale if the network input is smaller than that.
  bool reduce_jpeg = true;
  /// Map the range of each 16-bit image to [0, 255]. If false, values keep their high byte.
  bool stretch_16_bit = true;
  /// Composite transparent pixels over white. If false, alpha is discarded.
  bool blend_alpha = true;
};

}  // namespace falconet
