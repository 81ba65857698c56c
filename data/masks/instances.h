// Mask images: files in which the value of a pixel identifies its instance or its class.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "falconet/data/io/raster.h"
#include "falconet/data/masks/rle.h"

namespace falconet {

/// The pixels of a mask image that have one value.
struct MaskRegion {
  std::optional<Index> id;  ///< The palette index or gray level; nullopt for an RGB color.
  Rgb color{};
  Rle mask;

  bool is_white() const { return color == Rgb{255, 255, 255}; }
};

struct MaskImage {
  ImageSize size;
  /// In ascending order of value. Index 0, black, transparent pixels and Pascal VOC's void label
  /// are background, and so is white if it surrounds other values. The levels of an anti-aliased or
  /// JPEG-compressed binary mask are thresholded to one region.
  std::vector<MaskRegion> regions;
  double white_border_fraction = 0;  ///< Of the pixels on the edges of the image.
};

/// White is the background if it covers more than this fraction of the border.
constexpr double kMinBackgroundBorderFraction = 0.75;

/// `bytes` is an image file of any supported format.
MaskImage decode_mask_image(std::string_view bytes);

/// The mask of each region of decode_mask_image().
std::vector<Rle> decode_instances(const std::string& bytes);

}  // namespace falconet
